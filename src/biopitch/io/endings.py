"""Signs of a cut or a join that FFmpeg passes over, in the formats that show them in a few bytes."""

from pathlib import Path

_LONGEST_OGG_PAGE = 65_307  # bytes
_OGG_PAGE_HEADER = 27  # bytes, the last of which counts the page's segments
_OGG_STREAM_NUMBER = slice(14, 18)
_OGG_FLAGS = 5
_LAST_OGG_PAGE = 0x04
_TAG_BYTES = 4096  # that a tagger may append


def _both_ends(path: Path) -> tuple[bytes, bytes]:
    """A file's first bytes, and its last Ogg page if it has one."""
    with path.open("rb") as file:
        opening = file.read(_OGG_PAGE_HEADER)
        file.seek(max(0, path.stat().st_size - _LONGEST_OGG_PAGE))
        closing = file.read()
    return opening, closing[max(0, closing.rfind(b"OggS\0")) :]


def is_chained_ogg(path: Path) -> bool:
    """Whether several Ogg streams follow one another, each with a clock of its own."""
    opening, last_page = _both_ends(path)
    has_both = opening.startswith(b"OggS") and last_page.startswith(b"OggS") and len(last_page) >= _OGG_PAGE_HEADER
    return has_both and opening[_OGG_STREAM_NUMBER] != last_page[_OGG_STREAM_NUMBER]


def ending_fault(path: Path) -> str:
    """What is wrong with the end of an Ogg, Wave64 or AIFF file; empty if nothing is."""
    opening, page = _both_ends(path)
    size = path.stat().st_size
    if is_chained_ogg(path):
        return "several recordings joined: any that differs from the first in rate or channels is not read"
    if opening.startswith(b"OggS"):
        n_segments = page[_OGG_PAGE_HEADER - 1] if len(page) >= _OGG_PAGE_HEADER else 0
        page_size = _OGG_PAGE_HEADER + n_segments + sum(page[_OGG_PAGE_HEADER:][:n_segments])
        is_whole = len(page) >= page_size and page[_OGG_FLAGS] & _LAST_OGG_PAGE
        return "" if is_whole else "file cut short: it lacks its last page"
    if opening.startswith(b"riff") and int.from_bytes(opening[16:24], "little") > size:
        return "file cut short: it is smaller than its header states"
    if opening.startswith(b"FORM") and int.from_bytes(opening[4:8], "big") + _TAG_BYTES < size:
        return "unfinished file: its header may leave out audio, which is not read"
    return ""
