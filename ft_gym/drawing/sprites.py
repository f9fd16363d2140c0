"""Playing cards, drawn from shapes and Pillow's own font, so that no system font is needed.

Each is drawn large and scaled down for smooth edges. Lengths are pixels of the finished card.
"""

import functools
import math

import numpy as np
from PIL import Image, ImageDraw, ImageFilter, ImageFont

from ft_gym.rules.cards import RANKS, RED, SUIT_STEP

Point = tuple[float, float]
Colour = tuple[int, ...]

CARD_WIDTH, CARD_HEIGHT = 76, 106
SHADOW_MARGIN = 6
_GOLD = (240, 196, 84)

_ZOOM = 4
_CORNER = 6
_PAPER, _EDGE = (253, 252, 247), (126, 130, 126)
_BLACK, _RED, _BLUE = (28, 30, 36), (200, 28, 44), (36, 70, 140)
_SKIN, _PANEL = (248, 218, 184), (250, 242, 216)
_OUTLINE = (255, 255, 255, 64)
_CLUBS, _SPADES, _HEARTS, _DIAMONDS = range(4)
_JACK, _QUEEN, _KING = 11, 12, 13


def _pairs(*rows: float) -> list[Point]:
    return [(side, row) for row in rows for side in (-1, 1)]


# Where each rank's pips go, from -1 to 1 across and down the card's middle.
_PIPS: dict[int, list[Point]] = {
    2: [(0, -1), (0, 1)],
    3: [(0, -1), (0, 0), (0, 1)],
    4: _pairs(-1, 1),
    5: [*_pairs(-1, 1), (0, 0)],
    6: _pairs(-1, 0, 1),
    7: [*_pairs(-1, 0, 1), (0, -0.5)],
    8: [*_pairs(-1, 0, 1), (0, -0.5), (0, 0.5)],
    9: [*_pairs(-1, -1 / 3, 1 / 3, 1), (0, 0)],
    10: [*_pairs(-1, -1 / 3, 1 / 3, 1), (0, -2 / 3), (0, 2 / 3)],
}

font = functools.cache(ImageFont.load_default)  # the typeface inside Pillow, by its size


def _curve(*controls: Point) -> list[Point]:
    """Points along a Bezier curve, by de Casteljau's algorithm."""
    points, along = np.array(controls)[:, None], np.linspace(0, 1, 17)[:, None]
    while len(points) > 1:
        points = (1 - along) * points[:-1] + along * points[1:]
    return [(x, y) for x, y in points[0].tolist()]


def _mirrored(half: list[Point]) -> list[Point]:
    return half + [(-x, y) for x, y in reversed(half)]


def _disc(x: float, y: float, radius: float) -> list[Point]:
    turns = (math.tau * step / 40 for step in range(40))
    return [(x + radius * math.cos(turn), y + radius * math.sin(turn)) for turn in turns]


@functools.cache
def _suit_shapes(suit: int) -> list[list[Point]]:
    """Polygons that fill the square from -1 to 1 with a suit's symbol."""
    heart = _mirrored(
        _curve((0, -0.45), (0.15, -1.15), (0.95, -1.05), (0.95, -0.35))
        + _curve((0.95, -0.35), (0.95, 0.15), (0.3, 0.45), (0, 1))
    )
    stem = _mirrored([(0.05, -0.1), *_curve((0.05, 0.2), (0.08, 0.8), (0.38, 1))])
    if suit == _HEARTS:
        return [heart]
    if suit == _SPADES:
        return [[(0.93 * x, -0.85 * y - 0.15) for x, y in heart], stem]
    if suit == _DIAMONDS:
        upper = _curve((0, -1), (0.33, -0.43), (0.8, 0))
        return [_mirrored(upper + [(x, -y) for x, y in reversed(upper)])]
    leaves = [_disc(x, y, 0.44) for x, y in ((0, -0.55), (-0.53, 0.2), (0.53, 0.2))]
    return [*leaves, _disc(0, 0, 0.22), stem]


class _Canvas:
    """One card's surface, enlarged."""

    def __init__(self) -> None:
        self.image = Image.new("RGBA", (CARD_WIDTH * _ZOOM, CARD_HEIGHT * _ZOOM))
        self._pen = ImageDraw.Draw(self.image)

    def panel(self, inset: float, fill: Colour | None, edge: Colour, width: float = 0.75) -> None:
        box = [inset, inset, CARD_WIDTH - inset, CARD_HEIGHT - inset]
        left, top, right, bottom = (length * _ZOOM for length in box)
        radius = max(_CORNER - inset, 2) * _ZOOM
        self._pen.rounded_rectangle(
            (left, top, right - 1, bottom - 1), radius, fill, edge, round(width * _ZOOM)
        )

    def shape(self, points: list[Point], fill: Colour, at: Point = (0, 0), size: float = 1) -> None:
        self._pen.polygon(
            [((at[0] + x * size) * _ZOOM, (at[1] + y * size) * _ZOOM) for x, y in points], fill
        )

    def suit(self, suit: int, at: Point, size: float, fill: Colour) -> None:
        """A negative size turns the symbol upside down."""
        for points in _suit_shapes(suit):
            self.shape(points, fill, at, size)

    def write(self, text: str, at: Point, size: int, fill: Colour) -> None:
        where = (at[0] * _ZOOM, at[1] * _ZOOM)
        self._pen.text(where, text, fill, font(size * _ZOOM), "mm", stroke_width=2)

    def finished(self) -> Image.Image:
        return self.image.resize((CARD_WIDTH, CARD_HEIGHT), Image.Resampling.LANCZOS)


def _draw_courtier(canvas: _Canvas, rank: int, suit: int, ink: Colour) -> None:
    """The upper half of a Jack, Queen or King, measured from the card's centre."""
    centre = (CARD_WIDTH / 2, CARD_HEIGHT / 2)
    robe = ink if ink == _RED else _BLUE
    hair = {_JACK: (150, 96, 48), _QUEEN: (206, 140, 48), _KING: (150, 150, 156)}[rank]
    hats: dict[int, list[Point]] = {
        _JACK: [(0, -31), (7, -30.5), (10, -27), (7, -24), (0, -24)],
        _QUEEN: [(0, -32), (2.5, -27.5), (7.5, -30), (6, -24), (0, -24)],
        _KING: [(0, -32), (2.2, -28), (4.5, -31.5), (6, -28), (9, -31), (7, -24), (0, -24)],
    }
    parts: list[tuple[list[Point], Colour]] = [
        ([(0, -32.5), (19, -32.5), (19, 0), (0, 0)], _PANEL),
        ([(0, -26), *_curve((6, -26), (10, -19), (9, -7 if rank == _QUEEN else -14))], hair),
        ([*_curve((0, -12), (17, -12), (18, 0)), (0, 0)], robe),
        ([(0, -12), (9, -10.5), (0, -1)], _GOLD),
        (_curve((0, -26), (8, -26), (8, -12.5), (0, -12.5)), _SKIN),
        ([(0, -16), (5.5, -17), (4, -11), (0, -8)] if rank == _KING else [], hair),
        (hats[rank], robe if rank == _JACK else _GOLD),
    ]
    for half, fill in parts:
        if half:
            canvas.shape(_mirrored(half), fill, centre)
    for side in (-1, 1):
        canvas.shape(_disc(2.4 * side, -20.3, 0.75), _BLACK, centre)
        canvas.suit(suit, (centre[0] + 11.5 * side, centre[1] - 4), 2.6, _PAPER)
    canvas.shape([(-1.6, -16), (1.6, -16), (0, -14.8)], _RED, centre)


@functools.cache
def card_face(card: int) -> Image.Image:
    """Rank and suit show along the top and down the side, so that fanned cards can be read."""
    suit, rank = divmod(card, SUIT_STEP)
    ink = _RED if card & RED else _BLACK
    face, half = _Canvas(), _Canvas()
    face.panel(0, _PAPER, _EDGE)
    if rank >= _JACK:
        _draw_courtier(half, rank, suit, ink)
    name = RANKS[rank - 1].replace("T", "10")
    half.write(name, (9 + len(name), 11.5), 19 - 2 * len(name), ink)
    half.suit(suit, (9, 27), 4.6, ink)
    face.image.alpha_composite(half.image)
    face.image.alpha_composite(half.image.rotate(180))
    face.suit(suit, (CARD_WIDTH - 11, 11.5), 6.5, ink)
    if rank == 1:
        face.suit(suit, (CARD_WIDTH / 2, CARD_HEIGHT / 2), 18, ink)
    for x, y in _PIPS.get(rank, ()):
        at = (CARD_WIDTH / 2 + 12 * x, CARD_HEIGHT / 2 + 21.5 * y)
        face.suit(suit, at, -6.4 if y > 0 else 6.4, ink)
    return face.finished()


@functools.cache
def card_back() -> Image.Image:
    """The back of a card, with a lattice of diamonds."""
    back = _Canvas()
    back.panel(0, _PAPER, _EDGE)
    back.panel(4, _BLUE, _BLUE)
    for row in range(-5, 6):
        for column in range(-3, 4):
            at = (CARD_WIDTH / 2 + 8.4 * column, CARD_HEIGHT / 2 + 8.2 * row)
            back.suit(_DIAMONDS, at, 3.8, (92, 128, 196) if (row + column) % 2 else (170, 194, 236))
    back.panel(6, None, _PAPER, 0.5)
    return back.finished()


@functools.cache
def empty_place(suit: int | None = None) -> Image.Image:
    """The outline of a pile with no cards; a foundation's shows its suit."""
    place = _Canvas()
    place.panel(0, (0, 0, 0, 34), _OUTLINE, 1.5)
    if suit is not None:
        place.suit(suit, (CARD_WIDTH / 2, CARD_HEIGHT / 2), 16, _OUTLINE)
    return place.finished()


@functools.cache
def halo() -> Image.Image:
    """A rim for the cards that have just moved."""
    rim = _Canvas()
    rim.panel(0, None, (255, 176, 0), 3)
    return rim.finished()


@functools.cache
def shadow() -> Image.Image:
    """A card's shadow, `SHADOW_MARGIN` larger on every side."""
    size = (CARD_WIDTH + 2 * SHADOW_MARGIN, CARD_HEIGHT + 2 * SHADOW_MARGIN)
    image = Image.new("RGBA", size)
    box = (SHADOW_MARGIN, SHADOW_MARGIN, size[0] - SHADOW_MARGIN, size[1] - SHADOW_MARGIN + 1)
    ImageDraw.Draw(image).rounded_rectangle(box, _CORNER, (0, 0, 0, 70))
    return image.filter(ImageFilter.GaussianBlur(1.6))
