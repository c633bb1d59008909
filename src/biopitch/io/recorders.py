"""What recorders note in a WAV's chunks: GUANO, Wildlife Acoustics' ``wamd``, AudioMoth's comment, and ``bext``."""

import logging
import re
import struct
from collections.abc import Callable
from typing import NamedTuple

import guano

_WAMD_FIELD = struct.Struct("<HI")  # its code, and the size of its content
_WAMD_TIMESTAMP, _WAMD_POSITION, _WAMD_TIME_EXPANSION = 0x05, 0x06, 0x0F
# The firmware writes the day first. Version 1.0 left out the zone, and 1.2 pads its minutes with a space.
_AUDIOMOTH_TIME = re.compile(r"Recorded at ([\d:.]+) (\d\d)/(\d\d)/(\d{4})(?: \((UTC[-+\d: ]*)\))?")
# EBU Tech 3285: the origination date and time follow 320 bytes of names, and may have any separators.
_BEXT_TIME = re.compile(r"(?s).{320}(\d{4}).(\d\d).(\d\d)(\d\d).(\d\d).(\d\d)")
_DEGREES = r"([-+]?\d+\.?\d*)"
_WAMD_PLACE = re.compile(rf"[^,]*, *{_DEGREES}, *(?:([NS]), *)?{_DEGREES}(?:, *([EW]))?")  # after the datum

# The library reports fields that it cannot read, such as a malformed date, on the terminal.
logging.getLogger(guano.__name__).addHandler(logging.NullHandler())


class RecorderNotes(NamedTuple):
    time_expansion: float | None  # GUANO's TE, or else Wildlife Acoustics'
    true_rate: float | None  # GUANO's Samplerate, which includes any time expansion
    recorder: str  # GUANO's Make and Model
    start_times: dict[str, str]  # as text with the year first, by source; the most trusted comes first
    position: tuple[float, float] | None  # degrees north and east


def read_notes(content: Callable[[bytes], bytes]) -> RecorderNotes:
    """``content`` gives the chunk with a name, empty if there is none."""
    guano_text = content(b"guan").decode(errors="replace")
    # A note with a raw line break in it would make the library refuse every field.
    fields = guano.GuanoFile.from_string("\n".join(line for line in guano_text.splitlines() if ":" in line))
    wamd = _wamd_fields(content(b"wamd"))
    start_times = {
        "GUANO": _guano_text(guano_text, "Timestamp"),
        "AudioMoth comment": _audiomoth_time(content(b"LIST").decode("latin-1")),
        "Wildlife Acoustics chunk": wamd.get(_WAMD_TIMESTAMP, b"").decode("latin-1").strip("\0 "),
        "broadcast WAV header": _bext_time(content(b"bext").decode("latin-1")),
    }
    wamd_expansion = int.from_bytes(wamd.get(_WAMD_TIME_EXPANSION, b"")[:2], "little")
    return RecorderNotes(
        time_expansion=_positive(fields.get("TE")) or _positive(wamd_expansion),
        true_rate=_positive(fields.get("Samplerate")),
        recorder=" ".join(str(fields[name]) for name in ("Make", "Model") if fields.get(name)),
        start_times={source: text for source, text in start_times.items() if text},
        position=_guano_position(guano_text) or _wamd_position(wamd.get(_WAMD_POSITION, b"").decode("latin-1")),
    )


def _positive(value: str | int | None) -> float | None:
    """The library leaves a field as text unless it is a whole number."""
    is_number = re.fullmatch(r"\d+(\.\d*)?", str(value))
    return (float(str(value)) or None) if is_number else None


def _guano_text(text: str, key: str) -> str:
    """A field as it was written, so that the times of all sources are read and refused by one rule."""
    found = re.search(rf"^\s*{key}\s*:(.*)", text, re.MULTILINE)
    return found[1].strip("\0\r\t ") if found else ""


def _wamd_fields(content: bytes) -> dict[int, bytes]:
    fields, position = {}, 0
    while position + _WAMD_FIELD.size < len(content):
        code, size = _WAMD_FIELD.unpack_from(content, position)
        position += _WAMD_FIELD.size + size
        fields[code] = content[position - size : position]
    return fields


def _audiomoth_time(info: str) -> str:
    found = _AUDIOMOTH_TIME.search(info)
    if not (found and "AudioMoth" in info):
        return ""
    time, day, month, year, zone = found.groups("")
    return f"{year}-{month}-{day} {time}{zone.replace(' ', '0')}"


def _bext_time(bext: str) -> str:
    found = _BEXT_TIME.match(bext)
    return "{}-{}-{} {}:{}:{}".format(*found.groups()) if found and int(found[1]) else ""  # zeros stand for none


def _guano_position(text: str) -> tuple[float, float] | None:
    found = re.fullmatch(rf"{_DEGREES}[ ,]+{_DEGREES}", _guano_text(text, "Loc Position"))
    return _if_set(float(found[1]), float(found[2])) if found else None


def _wamd_position(text: str) -> tuple[float, float] | None:
    if not (found := _WAMD_PLACE.match(text)):
        return None
    return _if_set(float(found[1]) * (-1 if found[2] == "S" else 1), float(found[3]) * (-1 if found[4] == "W" else 1))


def _if_set(latitude: float, longitude: float) -> tuple[float, float] | None:
    """A recorder that was never told its position writes zeros."""
    return (latitude, longitude) if (latitude or longitude) and abs(latitude) <= 90 and abs(longitude) <= 180 else None
