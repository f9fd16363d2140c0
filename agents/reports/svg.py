"""The look that all charts share, and their rendering as SVG."""

import io
import warnings
from collections.abc import Callable

import matplotlib
from matplotlib.figure import Figure

# Okabe and Ito's colours, which readers with any colour vision can tell apart.
COLOURS = ("#0072b2", "#d55e00", "#009e73", "#cc79a7", "#e69f00", "#56b4e9", "#000000")
DASHES = ("-", "--", ":", "-.")
INK = "#24302b"

_STYLE = {
    "svg.fonttype": "none",
    "svg.hashsalt": "ft-gym",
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
_NO_METADATA = dict.fromkeys(("Date", "Creator", "Type", "Format"))


def render_svg(draw: Callable[[Figure], object], height: float, width: float = 9.0) -> str:
    """Draw a chart in the shared style. The same data gives the same bytes, and text stays text.

    Args:
        draw: Fills an empty figure.
        height: In inches.
        width: In inches.

    Returns:
        An `<svg>` element, which serves as a file or as part of a page.
    """
    with matplotlib.rc_context(_STYLE), warnings.catch_warnings():  # type: ignore[arg-type]
        warnings.filterwarnings("ignore", "Glyph")  # the browser sets the text, in its own fonts
        figure = Figure(figsize=(width, height), layout="constrained")
        draw(figure)
        text = io.StringIO()
        figure.savefig(text, format="svg", metadata=_NO_METADATA)
    document = text.getvalue()
    return document[document.index("<svg") :]
