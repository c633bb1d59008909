"""A boxes layer exported from Sonic Visualiser."""

from pathlib import Path
from xml.etree import ElementTree

from biopitch.core.errors import InputError
from biopitch.io.annotations.selection import Selection


def read(path: Path, text: str) -> list[Selection] | None:
    if "<sv>" not in text[:500]:
        return None
    try:
        root = ElementTree.fromstring(text)
        model = root.find("data/model[@subtype='box']")
        if model is None:
            raise ValueError("it holds no boxes layer")
        rate = float(model.attrib["sampleRate"])
        return [
            Selection(
                name=str(number),
                begin_s=float(point.attrib["frame"]) / rate,
                end_s=(float(point.attrib["frame"]) + float(point.attrib["duration"])) / rate,
                low_hz=max(0.0, float(point.attrib["value"])),
                high_hz=float(point.attrib["value"]) + float(point.attrib["extent"]),
                columns={"label": point.get("label", "")},
            )
            for number, point in enumerate(root.iterfind("data/dataset/point"), 1)
        ]
    except (ElementTree.ParseError, KeyError, ValueError, ZeroDivisionError) as error:
        raise InputError(f"{path.name}: not a usable Sonic Visualiser layer: {error}") from None
