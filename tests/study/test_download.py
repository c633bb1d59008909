import io
import logging
import subprocess
import tarfile
import time

import numpy as np
import pandas as pd
import pytest
from services import SECRETS, serving, zipped

from biopitch.core.errors import InputError
from biopitch.study.config.f0 import Dryad
from biopitch.study.config.fm import FeatureTable, XenoCanto
from biopitch.study.config.services import Services
from biopitch.study.download import archives, authors, deposit, dryad, figshare, xeno_canto
from biopitch.study.fm.datasets import table_path

DOI = "10.5061/dryad.prr4xgxw8"
CONTENT = np.random.default_rng(0).bytes(300_000)
QUERY = XenoCanto(query="gen:Phylloscopus")


@pytest.fixture
def services(monkeypatch):
    for name, value in SECRETS.items():
        monkeypatch.setenv(name, value)
    with serving() as running:
        running.dryad = {"a.zip": CONTENT}
        for number in range(1, 13):
            running.add_recording(number, "Phylloscopus collybita", b"audio %d" % number)
        yield running


def network(services, **changes):
    return Services(**services.network(**changes))


def download_dataset(folder, services):
    return dryad.download_archives(dryad.list_archives(DOI, network(services)), folder, network(services))


def visible(folder):
    return sorted(path.name for path in folder.rglob("[!.]*") if path.is_file())


def test_dryad_pages_redirects_and_keeps_its_token_from_storage(services, tmp_path):
    services.dryad = {f"{name}.zip": name.encode() for name in ("a", "b", "c", "d", "../e")}
    paths = download_dataset(tmp_path, services)
    assert [path.read_bytes() for path in paths] == list(services.dryad.values())
    assert all(path.parent == tmp_path for path in paths)
    stored = [headers for host, _, headers in services.requests if host == services.storage]
    assert len(stored) == 5
    assert not any("Authorization" in headers for headers in stored)
    services.requests.clear()
    download_dataset(tmp_path, services)
    assert not any("download" in path for _, path, _ in services.requests)


def test_an_expired_token_a_rate_limit_and_a_cut_are_all_survived(services, tmp_path):
    limit = (429, {"RateLimit-Reset": int(time.time())}, b"Retry later")
    services.faults["/api/v2/files"] = [(401, {}, {"error": "expired"}), limit, (503, {}, b"")]
    services.faults["/blob"] = ["cut", "cut"]
    assert download_dataset(tmp_path, services)[0].read_bytes() == CONTENT
    assert len(services.tokens) == 2
    assert sum("Range" in headers for host, _, headers in services.requests if host == services.storage) == 2


@pytest.mark.parametrize(
    ("place", "faults", "message"),
    [
        ("/api/v2/files", [(401, {}, {"error": "no"})] * 2, r"rejected \(401\).*DRYAD_CLIENT_ID"),
        ("/api/v2/files", [(429, {}, b"slow down")] * 3, r"rate limit \(429\) still held"),
        ("/api/v2/files", [(429, {"RateLimit-Reset": int(time.time()) + 9000}, b"")], r"rate limit \(429\) ends in"),
        ("/blob", ["dead"] * 3, "connection was cut"),
        ("/blob", [(200, {}, CONTENT[::-1])], "wrong sha-256 digest"),
        ("/blob", [(200, {"Content-Type": "text/html"}, b"<p>Are you a robot?")], "HTML page"),
        ("/blob", [(200, {}, b"<!DOCTYPE html><p>Oops")], "HTML page"),
        ("/blob", [(202, {}, b"")], "arrived empty"),
        ("/api/v2/datasets", [(200, {}, b"<html>maintenance")], "HTML page instead of the dataset"),
    ],
    ids=range(9),
)
def test_each_fault_has_its_message_and_leaves_nothing_complete(services, tmp_path, place, faults, message):
    services.faults[place] = list(faults)
    with pytest.raises(InputError, match=message):
        download_dataset(tmp_path, services)
    assert visible(tmp_path) == []
    assert download_dataset(tmp_path, services)[0].read_bytes() == CONTENT


@pytest.mark.parametrize(
    ("place", "reply", "message"),
    [
        ("/api/v2/datasets", {"id": 7, "message": "Identifier cannot be viewed."}, "cannot be viewed; check f0.dryad"),
        ("/api/v2/versions", {"_embedded": {"stash:files": [{"path": "a.zip"}]}}, "a.zip is listed without a link"),
        ("/api/v2/versions", {"_embedded": {"stash:files": [{"path": "a.7z"}]}}, "no zip or tar archive.*a.7z"),
        ("/api/v2/versions", {"count": 0}, r"the list of files in an unknown form \(_embedded"),
        ("/oauth", {"error": "try later"}, "a token in an unknown form"),
    ],
)
def test_an_unexpected_reply_gives_a_message(services, tmp_path, place, reply, message):
    services.faults[place] = [(200, {}, reply)]
    with pytest.raises(InputError, match=message):
        download_dataset(tmp_path, services)


def test_only_archives_that_are_used_are_downloaded(services, tmp_path):
    names = ("Lions.zip", "rodents.zip", "F0_predictions.zip", "README.md")
    services.dryad = {name: zipped({"calls/a.wav": b"x"}) for name in names} | {
        "more.zip": zipped({"canids/b.wav": b"x"})
    }
    opened = deposit.open_deposit(Dryad(), str(tmp_path), network(services))

    def fetch(taxon, optional=False):
        return deposit.fetch_taxon(opened, taxon, network(services), optional=optional)

    assert fetch("lions").endswith("Lions")
    assert fetch("canids").endswith("canids")
    assert fetch("dolphins", optional=True) is None
    with pytest.raises(InputError, match=r"no folder of audio is named dolphins.*rodents\.zip.*canids"):
        fetch("dolphins")
    assert visible(tmp_path) == ["Lions.zip", "a.wav", "b.wav", "more.zip"]


def test_missing_credentials_are_named_before_any_request(services, tmp_path, monkeypatch):
    for name in SECRETS:
        monkeypatch.delenv(name)
    with pytest.raises(InputError, match="DRYAD_CLIENT_SECRET"):
        download_dataset(tmp_path, services)
    with pytest.raises(InputError, match="XENO_CANTO_KEY"):
        xeno_canto.fetch_sample(QUERY, tmp_path, network(services))
    assert services.requests == []


def test_a_sample_is_frozen_and_counts_what_it_cannot_have(services, tmp_path):
    services.recordings[0] |= {"file": None, "_meta": {"redacted_fields": {"file": "restricted_species"}}}
    services.recordings[1]["file"] = "restricted_species"
    services.recordings[2]["status"] = "questioned"
    first = xeno_canto.fetch_sample(QUERY, tmp_path / "a", network(services))
    assert first["status"].value_counts().to_dict() == {"ok": 9, "restricted": 2, "in doubt": 1}
    assert first.iloc[5][["recordist", "file"]].tolist() == ["Recordist 2", "Phylloscopus collybita/XC6.wav"]
    assert first["licence"].str.startswith("https://creativecommons").all()

    services.add_recording(99, "Phylloscopus trochilus", b"newer")
    services.requests.clear()
    assert xeno_canto.fetch_sample(QUERY, tmp_path / "a", network(services)).equals(first)
    assert services.requests == []
    published = XenoCanto(sample=str(tmp_path / "a" / "sample.csv"))
    assert xeno_canto.fetch_sample(published, tmp_path / "b", network(services)).equals(first)


def statuses(sample):
    return {int(row.id): row.status for row in sample.itertuples() if row.status != "ok"}


def test_a_failing_and_a_changed_recording_are_counted_and_the_rest_arrive(services, tmp_path):
    xeno_canto.fetch_sample(QUERY, tmp_path / "a", network(services))
    published, folder = XenoCanto(sample=str(tmp_path / "a" / "sample.csv")), tmp_path / "b"
    services.blobs["xc6"] = b"replaced"
    services.faults["/3/download"] = [(500, {}, b"")] * 3
    services.faults["/9/download"] = [(404, {}, b"")]
    sample = xeno_canto.fetch_sample(published, folder, network(services))
    assert statuses(sample) == {3: "failed", 6: "changed", 9: "not found"}
    assert len(visible(folder)) == 9 + 1  # and sample.csv

    # Another run tries again. A copy that was altered here, and cannot be had again, is not measured.
    services.blobs["xc6"] = b"audio 6"
    (folder / "Phylloscopus collybita" / "XC2.wav").write_bytes(b"altered")
    services.faults["/2/download"] = [(403, {}, b"")]
    assert statuses(xeno_canto.fetch_sample(published, folder, network(services))) == {2: "failed", 9: "not found"}
    assert "XC2.wav" not in visible(folder)


def test_a_service_that_is_down_is_not_taken_for_bad_recordings(services, tmp_path):
    for number in range(2, 13):
        services.faults[f"/{number}/download"] = [(503, {}, b"")] * 3
    with pytest.raises(InputError, match="10 recordings in a row failed"):
        xeno_canto.fetch_sample(QUERY, tmp_path, network(services))
    services.faults.clear()
    assert statuses(xeno_canto.fetch_sample(QUERY, tmp_path, network(services))) == {}


def test_numbers_take_only_those_asked_for(services, tmp_path):
    numbers = xeno_canto.numbers_in(["XC3-song2.mp3", "11", "path/7.mp3", "90000"], "table")
    sample = xeno_canto.fetch_sample(XenoCanto(numbers=numbers), tmp_path, network(services))
    assert dict(zip(sample["id"], sample["status"], strict=True)) == {
        "3": "ok",
        "7": "ok",
        "11": "ok",
        "90000": "not found",
    }


@pytest.mark.parametrize("nested", [False, True])
def test_a_401_and_an_empty_page_differ_and_show_no_key(services, tmp_path, monkeypatch, caplog, nested):
    caplog.set_level(logging.DEBUG)
    services.nested_errors = nested
    services.faults["/api/3"] = [(503, {}, b""), (200, {}, b"")]
    with pytest.raises(InputError, match="empty reply"):
        xeno_canto.fetch_sample(QUERY, tmp_path, network(services))
    with pytest.raises(InputError, match=r"400.*using tags"):
        xeno_canto.fetch_sample(XenoCanto(query="chiffchaff"), tmp_path, network(services))
    monkeypatch.setenv("XENO_CANTO_KEY", "wrong-key-1")
    with pytest.raises(InputError, match=r"401.*XENO_CANTO_KEY.*invalid 'key'") as refused:
        xeno_canto.fetch_sample(QUERY, tmp_path, network(services))
    assert "wrong-key-1" not in str(refused.value) + caplog.text
    assert SECRETS["XENO_CANTO_KEY"] not in caplog.text


def test_the_key_does_not_follow_a_redirect(services, tmp_path):
    xeno_canto.fetch_sample(QUERY, tmp_path, network(services, xeno_canto_key_for_audio=True))
    with_key = {host for host, path, _ in services.requests if "/api/3" not in path and "key-55aa01" in path}
    assert with_key == {services.api}


def test_a_real_reply_is_understood(services, tmp_path, data):
    reply = (data / "xeno-canto-replies" / "v3_one_recording.json").read_bytes()
    services.blobs["xc254462"] = b"audio"
    services.faults["/api/3"] = [(200, {}, reply.replace(b"https://xeno-canto.org", services.api.encode()))]
    everything = XenoCanto(query=QUERY.query, identified_only=False)  # the reply has no status
    (row,) = xeno_canto.fetch_sample(everything, tmp_path, network(services)).to_dict("records")
    assert (row["file"], row["recordist"]) == ("Passerina amoena/XC254462.mp3", "Jonathon Jongsma")


def test_a_recording_without_a_status_is_not_taken_as_identified(services, tmp_path):
    del services.recordings[2]["status"]
    sample = xeno_canto.fetch_sample(QUERY, tmp_path / "some", network(services))
    assert statuses(sample) == {int(services.recordings[2]["id"]): "identity not stated"}
    for recording in services.recordings:
        recording.pop("status", None)
    with pytest.raises(InputError, match="identified_only cannot be applied"):
        xeno_canto.fetch_sample(QUERY, tmp_path / "all", network(services))


def test_figshare_lists_every_file_and_a_mismatch_names_them(services, tmp_path):
    services.figshare = {f"table{n}.csv": b"x" for n in range(12)} | {"more.zip": zipped({"in/PhyllXC.csv": b"y"})}
    listing = figshare_listing(services, tmp_path)
    assert table_path(FeatureTable(figshare="*phyllxc*"), listing).read_bytes() == b"y"
    with pytest.raises(InputError, match=r"fits 0 files.*table11\.csv"):
        table_path(FeatureTable(figshare="*PassaASA*"), listing)


def test_an_archive_that_cannot_be_unpacked_costs_only_itself(services, tmp_path):
    services.figshare = {"broken.zip": b"no zip", "PhyllXC.csv": b"y"}
    listing = figshare_listing(services, tmp_path)
    assert table_path(FeatureTable(figshare="*phyllxc*"), listing).read_bytes() == b"y"
    assert "broken.zip: cannot be unpacked" in (tmp_path / "listing.json").read_text()


def figshare_listing(services, folder):
    (folder / "listing.json").write_text(figshare.download_article(795273, folder, network(services)).model_dump_json())
    return [folder / "listing.json"]


def test_a_table_under_another_name_is_known_by_its_size_unless_two_have_it(services, tmp_path):
    sizes = {"one.csv": 45, "two.csv": 7, "three.csv": 7}
    services.figshare = {name: b"file,species\n" + b"a,b\n" * size for name, size in sizes.items()} | {"x.pdf": b"\0"}
    listing = figshare_listing(services, tmp_path)
    assert table_path(FeatureTable(figshare="*PhyllASA*", n_recordings=45), listing).name == "one.csv"
    with pytest.raises(InputError, match="2 have 7 recordings"):
        table_path(FeatureTable(figshare="*PhyllASA*", n_recordings=7), listing)


def test_weights_are_verified_by_git_blob_id(services, tmp_path, monkeypatch):
    services.github["paper_experiments/crepe_weights/model_all.pth"] = CONTENT
    with pytest.raises(InputError, match="wrong git digest"):
        authors.download_weights("all", tmp_path / "all.pth", network(services))
    blob = subprocess.run(["git", "hash-object", "--stdin"], input=CONTENT, capture_output=True, check=True).stdout
    monkeypatch.setitem(authors.WEIGHTS, "all", blob.decode().strip())
    authors.download_weights("all", tmp_path / "all.pth", network(services))
    assert (tmp_path / "all.pth").read_bytes() == CONTENT


def test_published_scores_give_the_papers_means(data):
    scores = pd.concat(
        authors.read_scores(path, path.stem) for path in (data / "published-scores").glob("*_scores.csv")
    )
    means = scores.groupby("tracker")["pitch_accuracy"].mean().round(3)
    assert means[["crepe-consp", "crepe-music", "praat", "basic-pitch"]].tolist() == [0.619, 0.481, 0.422, 0.154]


@pytest.mark.parametrize("name", ["../escaped.wav", "a/../../escaped.wav", "link"])
def test_archives_cannot_write_outside(tmp_path, name):
    archive = tmp_path / "bad.zip"
    archive.write_bytes(zipped({name: b"x"}))
    if name == "link":
        archive = tmp_path / "bad.tar"
        with tarfile.open(archive, "w") as tarred:
            link = tarfile.TarInfo("link")
            link.type, link.linkname = tarfile.SYMTYPE, str(tmp_path)
            tarred.addfile(link)
            tarred.addfile(tarfile.TarInfo("link/escaped.wav"), io.BytesIO())
    with pytest.raises(InputError, match=r"bad\..*(outside|absolute)"):
        archives.unpack([archive], tmp_path / "into")
    assert not list(tmp_path.rglob("escaped.wav"))
    assert not list((tmp_path / "into").iterdir())


def test_taxa_are_found_whatever_the_wrapping(tmp_path):
    inner = zipped({"Biologger Roars (500ms)/a.WAV": b"x"})
    files = {"v1/Lions.zip": inner, "v1/data/Spotted Hyenas/b.wav": b"x", "v1/F0_predictions/dolphins/c.csv": b"x"}
    (tmp_path / "all.zip").write_bytes(zipped(files | {"v1/bottlenose_dolphins/d.wav": b"x"}))
    folders = archives.audio_folders(archives.unpack([tmp_path / "all.zip"], tmp_path / "into"))
    assert archives.find_taxon("lions", folders).endswith("Lions")
    assert archives.find_taxon("spotted_hyenas", folders).endswith("Spotted Hyenas")
    assert archives.find_taxon("dolphins", folders) is None
