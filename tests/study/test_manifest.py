import pytest

from biopitch.core.errors import InputError
from biopitch.study.manifest import check, look_up


def test_a_manifest_is_matched_by_place(tmp_path):
    (tmp_path / "m.csv").write_text("File;Group\n.\\owls\\a.wav;01\nowls/b.wav;NA\nbats/a.wav;2\n")
    found = look_up(tmp_path / "m.csv", tmp_path / "owls", ["a.wav", "b.wav", "c.wav"], ["group"])
    assert found["group"].tolist() == ["01", "", ""]


def test_a_manifest_is_not_split_by_typing_or_silently_ignored(tmp_path):
    (tmp_path / "m.csv").write_text("file,species\na.wav,Blue tit\nb.wav,blue\u00a0Tit\n")
    assert set(look_up(tmp_path / "m.csv", tmp_path, ["a.wav", "b.wav"], ["species"])["species"]) == {"Blue tit"}
    with pytest.raises(InputError, match="none of its files exists"):
        check(tmp_path / "m.csv")
