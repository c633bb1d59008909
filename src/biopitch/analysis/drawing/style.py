"""The look of a printed figure, and files that an editor can open and a rerun reproduces."""

import io
import textwrap
import unicodedata
from collections.abc import Iterable, Iterator
from contextlib import contextmanager
from functools import cache

import matplotlib as mpl
import matplotlib.style
from matplotlib import font_manager
from matplotlib.axis import Axis
from matplotlib.backends.backend_pdf import PdfPages
from matplotlib.figure import Figure
from matplotlib.ticker import FuncFormatter, MaxNLocator

PAGE_WIDTH_IN = 7.1  # 180 mm: two columns in most journals
COLUMN_WIDTH_IN = 3.5  # 89 mm: one column
CONTOUR_COLOUR = "#ff5a1f"  # seen on black and on white, also in grey print
GREY = "#666666"
# The first six are Okabe and Ito's, which stay apart under colour blindness. Markers help to tell the rest apart.
COLOURS = ("#0072b2", "#e69f00", "#009e73", "#cc79a7", "#56b4e9", "#d55e00", "#7b3294", "#8c6d31", "#666666", "#a6b800")
MARKERS = "os^DvP<>Xh*p"
FORMATS = ("pdf", "svg", "png")
DOTS_PER_INCH = 300  # what journals ask of halftones
# Journals ask for Arial or Helvetica. The later ones supply letters that those lack, in users' names.
_FONTS = (
    *("Arial", "Liberation Sans", "DejaVu Sans"),
    *("Microsoft YaHei", "Yu Gothic", "Malgun Gothic", "Nirmala UI", "Leelawadee UI"),  # Windows
    *("Hiragino Sans", "Arial Unicode MS"),  # macOS
    *("Noto Sans CJK JP", "IPAexGothic", "IPAGothic", "WenQuanYi Zen Hei", "Droid Sans Fallback"),  # Linux
)


def _installed_fonts() -> list[str]:
    installed = set(font_manager.get_font_names())
    return [name for name in _FONTS if name in installed]


@cache
def _drawable_letters() -> set[str]:
    fonts = (font_manager.get_font(font_manager.findfont(name)) for name in _installed_fonts())
    return {chr(code) for font in fonts for code in font.get_charmap()}


@contextmanager
def journal_style() -> Iterator[None]:
    """Make and save figures inside this. The caller's own Matplotlib settings are neither used nor changed."""
    settings = {
        "font.family": [*_installed_fonts(), "sans-serif"],
        "font.size": 8,
        "axes.titlesize": 8,
        "axes.titlelocation": "left",
        "axes.titlepad": 3,
        "axes.linewidth": 0.6,
        "figure.labelsize": 8,
        "legend.fontsize": 7,
        "legend.frameon": False,
        "lines.linewidth": 1,
        "pdf.fonttype": 42,  # TrueType, which stays editable
        "svg.fonttype": "none",  # text as text, not outlines
        "svg.hashsalt": "biopitch",  # else ids are random
        "text.parse_math": False,  # users' names may hold dollar signs
    }
    for tick in ("xtick", "ytick"):
        settings |= {f"{tick}.labelsize": 7, f"{tick}.major.width": 0.6, f"{tick}.major.size": 2.5}
        settings |= {f"{tick}.major.pad": 2}
    with mpl.style.context(["default", settings]):
        yield


def figure_bytes(
    pages: Iterable[Figure], kind: str, creator: str = "biopitch", dots_per_inch: int = DOTS_PER_INCH
) -> bytes:
    """A file of one of the ``FORMATS``, without a date in it. Only a PDF holds more than one page."""
    file = io.BytesIO()
    if kind == "pdf":
        with PdfPages(file, metadata={"Creator": creator, "CreationDate": None}) as pdf:
            for page in pages:
                pdf.savefig(page, dpi=dots_per_inch)
    else:
        (page,) = pages
        metadata = {"Creator": creator, "Date": None} if kind == "svg" else {"Software": creator}
        page.savefig(file, format=kind, dpi=dots_per_inch, metadata=metadata)
    return file.getvalue()


def label_in_units(axis: Axis, name: str, unit: str, size: float = 1, *, most_ticks: int = 6) -> None:
    """Label an axis in a unit of the given ``size``, while its data stay in seconds or hertz."""

    def tick_label(value: float, _position: int) -> str:
        ticks = axis.get_majorticklocs() / size
        decimals = next((n for n in range(9) if abs(ticks.round(n) - ticks).max() < 1e-9), 9)
        return f"{round(value / size, decimals) + 0:.{decimals}f}".replace("-", "−")

    axis.set_major_locator(MaxNLocator(most_ticks, steps=[1, 2, 5, 10]))
    axis.set_major_formatter(FuncFormatter(tick_label))
    axis.set_label_text(f"{name} ({unit})")


def frequency_unit(highest_hz: float) -> tuple[str, float]:
    return ("kHz", 1000) if highest_hz >= 2000 else ("Hz", 1)


def wrap_name(name: str, letters: int, most_lines: int = 3) -> str:
    """A user's name on lines of so many letters. Only one too long for them all has its middle left out.

    A letter that no installed font has is given by its code, as ``<U+9CE5>``, rather than as an empty box.
    """
    name = unicodedata.normalize("NFC", "".join(letter if letter.isprintable() else " " for letter in name))
    name = "".join(letter if letter in _drawable_letters() else f"<U+{ord(letter):04X}>" for letter in name)
    n_wide = sum(unicodedata.east_asian_width(letter) in "WF" for letter in name)  # each takes the room of two
    letters = max(2, letters * len(name) // max(1, len(name) + n_wide))
    lines = textwrap.wrap(name, letters)
    if len(lines) > most_lines:  # names of recordings differ most at their ends
        lines = [*lines[: most_lines - 1], f"…{name[1 - letters :]}"]
    return "\n".join(lines)
