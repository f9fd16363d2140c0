"""The look that all charts share, and their rendering as SVG or PDF."""

import io
import warnings
from collections.abc import Callable
from typing import Any

import matplotlib
from matplotlib.figure import Figure

# Okabe and Ito's colours, which readers with any colour vision can tell apart.
COLOURS = ("#0072b2", "#d55e00", "#009e73", "#cc79a7", "#e69f00", "#56b4e9", "#000000")
DASHES = ("-", "--", ":", "-.")
INK = "#24302b"

_STYLE = {
    "svg.fonttype": "none",
    "svg.hashsalt": "ft-gym",
    "pdf.fonttype": 42,  # publishers refuse the default, Type 3
    "text.parse_math": False,
    "font.size": 10,
    "text.color": INK,
    "axes.spines.top": False,
    "axes.spines.right": False,
    "axes.edgecolor": "#8a948f",
    "axes.axisbelow": True,
    "grid.color": "#e6eae8",
    "legend.frameon": False,
}
_METADATA: dict[str, dict[str, Any]] = {
    "svg": dict.fromkeys(("Date", "Creator", "Type", "Format")),
    "pdf": {"CreationDate": None, "Creator": "ft-gym"},
}


def render(draw: Callable[[Figure], object], height: float, width: float, kind: str) -> bytes:
    """The file of a chart, of the kind `svg` or `pdf`. See `render_svg`."""
    with matplotlib.rc_context(_STYLE), warnings.catch_warnings():  # type: ignore[arg-type]
        warnings.filterwarnings("ignore", "Glyph")  # a browser sets the text, in its own fonts
        draw(figure := Figure(figsize=(width, height), layout="constrained"))
        figure.savefig(file := io.BytesIO(), format=kind, metadata=_METADATA[kind])
    return file.getvalue()


def render_svg(draw: Callable[[Figure], object], height: float, width: float = 9.0) -> str:
    """Draw a chart in the shared style. The same data gives the same bytes, and text stays text.

    Args:
        draw: Fills an empty figure.
        height: In inches.
        width: In inches.

    Returns:
        An `<svg>` element, which serves as a file or as part of a page.
    """
    document = render(draw, height, width, "svg").decode()
    return document[document.index("<svg") :]
