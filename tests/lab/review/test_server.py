"""The server: whom it answers, what it serves, and how it ends."""

import io
import signal
import subprocess
import sys
import time
from urllib.parse import urlsplit

import numpy as np
import psutil
import pytest
import requests
import soundfile as sf
from helpers import cents, command
from PIL import Image
from review_helpers import CALLS_B, calls_of, edit, published, track, write_table

from biopitch.core.errors import InputError
from biopitch.lab.corrections.records import new_id
from biopitch.lab.review import publisher
from biopitch.lab.review.server import Editor

FIRST_CALL = {"file": "a.wav", "channel": 1, "begin_s": 0.2, "end_s": 0.8}
OCTAVE_UP = {"action": "octave", "call": {"id": "0", "revision": ""}, "octaves": 1}
http = requests.Session()
http.trust_env = False  # no proxy


def post(address, body, **options):
    run_id = http.get(f"{address}api/batch").json()["changes"]["run_id"]
    return http.post(
        f"{address}api/edit", params={"since": 0, "run_id": run_id, "edit": new_id()}, json=body, **options
    )


def test_only_the_printed_address_is_answered(editor, field):
    address = editor.address
    listening = [each.laddr for each in psutil.Process().net_connections() if each.status == psutil.CONN_LISTEN]
    assert [place.ip for place in listening if place.port == editor.port] == ["127.0.0.1"]
    bare = f"http://127.0.0.1:{editor.port}/"
    for wrong in (bare, f"{bare}api/batch", f"{bare}main.js", f"{address[:-2]}/api/batch", f"{bare}é/"):
        assert http.get(wrong).status_code == 403
    for headers in ({"Host": "lab.example"}, {"Host": "localhost.example"}, {"Origin": "null"}):
        assert http.get(address, headers=headers).status_code == 403
    assert post(address, OCTAVE_UP, headers={"Origin": "http://127.0.0.1:1"}).status_code == 403
    assert not (field / "out/corrections.jsonl").exists()

    through_ssh = http.get(address, headers={"Host": "localhost:9000", "Origin": "http://localhost:9000"})
    assert through_ssh.ok and "default-src 'self'" in through_ssh.headers["Content-Security-Policy"]


def test_only_the_batchs_recordings_are_served(editor, field):
    (field / "recordings/private.wav").write_bytes((field / "recordings/a.wav").read_bytes())
    for file in ("private.wav", "../recordings/private.wav", str(field / "recordings/private.wav")):
        answer = http.get(f"{editor.address}api/sound", params=FIRST_CALL | {"file": file, "speed": 1})
        assert answer.status_code == 422 and "was not tracked" in answer.json()["error"]
    assert http.get(f"{editor.address}..%2Fserver.py").status_code == 404


def test_the_picture_and_the_sound_are_of_the_call(editor):
    wanted = FIRST_CALL | {"top_hz": 4000, "window_s": 0.02, "columns": 60, "rows": 200}
    answer = http.get(f"{editor.address}api/spectrogram", params=wanted)
    levels = np.array(Image.open(io.BytesIO(answer.content)))[::-1]
    assert levels[:, 25].argmax() / (len(levels) - 1) * float(answer.headers["X-Top-Hz"]) == pytest.approx(1000, abs=20)
    assert np.flatnonzero(levels.max(axis=0) > 230)[[0, -1]] == pytest.approx([10, 39], abs=1.5)

    answer = http.get(f"{editor.address}api/sound", params=FIRST_CALL | {"speed": 0.25})
    samples, rate = sf.read(io.BytesIO(answer.content))
    assert len(samples) / rate == pytest.approx(2.4, abs=0.01)
    assert np.abs(np.fft.rfft(samples)).argmax() / 2.4 == pytest.approx(250, abs=1)


@pytest.mark.parametrize(
    ("change", "message"),
    [
        ({"action": "edge", "edge": "end_s", "to": 0.2}, "too small"),
        ({"action": "split", "span": [3, 3]}, "inside the call"),
        ({"action": "octave", "octaves": 1, "span": [3, 4]}, "changes nothing"),
        ({"action": "draw", "time_s": [0.3, 0.5], "hz": [9e3, 9e3], "window_s": 0.01, "snap_hz": 0}, "above 8000 Hz"),
        ({"action": "draw", "time_s": [0.3, 0.5], "hz": [-1, 5], "window_s": 0.01, "snap_hz": 0}, "greater than 0"),
        ({"action": "merge", "other": {"id": "4", "revision": ""}}, "one recording"),
        ({"action": "reject", "calls": [], "reason": ""}, "reason"),
    ],
)
def test_a_senseless_edit_is_refused_and_nothing_is_written(editor, field, change, message):
    answer = post(editor.address, {"call": OCTAVE_UP["call"]} | change)
    assert answer.status_code == 422 and message in answer.json()["error"]
    assert not (field / "out/corrections.jsonl").exists()


def test_an_edit_from_a_stale_page_is_refused(editor, field):
    edit(field, "octave", 0, octaves=-1)  # as a second server would
    assert post(editor.address, OCTAVE_UP).status_code == 409

    run_id = editor.session.run_id
    track(field)
    assert http.get(f"{editor.address}api/call", params={"id": "1", "run_id": run_id}).ok  # nothing has changed
    write_table(field, "b", CALLS_B[:1], ["007"])
    track(field)
    unseen = OCTAVE_UP | {"call": {"id": "1", "revision": ""}}
    answer = http.post(
        f"{editor.address}api/edit", params={"since": 0, "run_id": run_id, "edit": new_id()}, json=unseen
    )
    assert answer.status_code == 409 and "tracked again" in answer.json()["error"]
    assert post(editor.address, unseen).ok
    assert cents(published(field).loc[:1, "f0_median_hz"], [500, 3000]).max() < 20


def test_a_busy_port_is_a_plain_error(editor, field):
    with pytest.raises(InputError, match=f"port {editor.port}: .*--port"):
        Editor(field / "out", port=editor.port)


def test_the_tables_follow_when_the_user_pauses_and_a_failure_to_is_told(editor, field, monkeypatch):
    monkeypatch.setattr(publisher, "_PAUSE_S", 0.02)
    monkeypatch.setattr(publisher, "_REST_FACTOR", 0)
    table = field / "out/calls.csv"
    ours = table.read_bytes()
    table.write_bytes(ours + b"a note by the user\n")
    post(editor.address, OCTAVE_UP)

    def status_once(is_reached):
        for _ in range(600):
            if is_reached(status := http.get(f"{editor.address}api/status", params={"since": 0}).json()):
                return status
            time.sleep(0.2)
        pytest.fail(str(status))

    editor.publisher.start()
    assert "calls.csv" in status_once(lambda status: status["problem"])["problem"]
    table.write_bytes(ours)
    status_once(lambda status: status["is_published"])
    editor.publisher.stop()
    assert calls_of(field).loc[0, "review"] == "corrected"


@pytest.mark.skipif(sys.platform == "win32", reason="sends POSIX signals")
def test_an_edit_survives_a_kill_and_stopping_writes_the_tables(field):
    def start():
        arguments = command("review", "out", "--no-browser", "--port", 0)
        process = subprocess.Popen(arguments, cwd=field, stdout=subprocess.PIPE, stderr=subprocess.PIPE, text=True)
        address = process.stdout.readline().strip()
        assert urlsplit(address).hostname == "127.0.0.1", process.stderr.read()
        return process, address

    process, address = start()
    with process:
        answer = post(address, OCTAVE_UP)
        process.kill()
    assert answer.ok

    process, address = start()
    with process:
        answer = post(address, {"action": "reject", "calls": [{"id": "1", "revision": ""}], "reason": "noise"})
        process.send_signal(signal.SIGTERM)
        said = process.stderr.read()
    assert answer.ok and process.returncode == 0 and "calls.csv" in said
    assert calls_of(field)["review"].tolist()[:3] == ["corrected", "rejected", ""]
