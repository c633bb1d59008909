"""A boxes layer exported from Sonic Visualiser."""

from pathlib import Path
from xml.etree import ElementTree

from biopitch.core.box import Box
from biopitch.core.errors import InputError
from biopitch.io.annotations.annotation import Annotation
from biopitch.io.annotations.options import TableOptions
from biopitch.io.calls import Call


def read(path: Path, text: str, options: TableOptions) -> Annotation | None:
    if "<sv>" not in text[:500]:
        return None
    try:
        root = ElementTree.fromstring(text)
        model = root.find("data/model[@subtype='box']")
        if model is None:
            raise ValueError("it holds no boxes layer")
        rate = float(model.attrib["sampleRate"])
        calls = [_call(point, rate, str(number)) for number, point in enumerate(root.iterfind("data/dataset/point"), 1)]
    except (ElementTree.ParseError, KeyError, ValueError, ZeroDivisionError) as error:
        raise InputError(f"{path.name}: not a usable Sonic Visualiser layer: {error}") from None
    return Annotation("Sonic Visualiser layer", calls, ("times and limits from its boxes",))


def _call(point: ElementTree.Element, rate: float, name: str) -> Call:
    start, length, low_hz, height_hz = (float(point.attrib[key]) for key in ("frame", "duration", "value", "extent"))
    box = Box(start / rate, (start + length) / rate, max(0.0, low_hz), low_hz + height_hz, name=name)
    return Call(box, columns={"label": point.get("label", "")})
