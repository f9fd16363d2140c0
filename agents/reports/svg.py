"""The look that all charts share, and their rendering as SVG or PDF."""

import io
import warnings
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

styled = matplotlib.rc_context(_STYLE)  # type: ignore[arg-type]
"""Decorates a function that draws a chart and renders it."""


def new_figure(height: float, width: float = 9.0) -> Figure:
    """An empty figure of that size in inches."""
    return Figure(figsize=(width, height), layout="constrained")


def render(figure: Figure, kind: str) -> bytes:
    """A chart's file, `svg` or `pdf`. The same data gives the same bytes, and text stays text."""
    with warnings.catch_warnings():
        warnings.filterwarnings("ignore", "Glyph")  # a browser sets the text, in its own fonts
        figure.savefig(file := io.BytesIO(), format=kind, metadata=_METADATA[kind])
    return file.getvalue()


def render_svg(figure: Figure) -> str:
    """A chart as an `<svg>` element, which serves as a file or as part of a page."""
    document = render(figure, "svg").decode()
    return document[document.index("<svg") :]
