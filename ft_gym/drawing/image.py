"""A position as a card table: the foundations, the columns, then the stock and the whole waste."""

import functools
import io
from itertools import accumulate

from PIL import Image, ImageDraw, PngImagePlugin

from ft_gym._outputs import Kind
from ft_gym.drawing import sprites
from ft_gym.drawing.sprites import CARD_HEIGHT, CARD_WIDTH, SHADOW_MARGIN
from ft_gym.rules.cards import COPIES, FOUNDATION_COUNT
from ft_gym.rules.moves import HOME, NO_MOVE, WASTE, count_of, target_of
from ft_gym.rules.state import (
    COLUMNS,
    HOME_COUNT,
    RANKS,
    STOCK_SIZE,
    State,
    column_cards,
    foundation_tops,
    waste_cards,
)

PICTURE = Kind("a picture", rb"tEXtSoftware\0ft-gym", ".png")

# Lengths are in pixels.
_PITCH = CARD_WIDTH + 12
_MARGIN, _RAIL, _SIDES = 30, 7, 48
_CARDS_PER_LAYER = 24  # of the stock, for each card back that is drawn
_HOME_Y, _COLUMNS_Y, _TALON_Y, _HEIGHT = 24, 164, 560, 704
_COLUMN_ROOM = _TALON_Y - _COLUMNS_Y - CARD_HEIGHT - 12
_FAN_DOWN, _FAN_ACROSS, _TIGHTEST_FAN = 25, 21, 4
_FELT, _FELT_EDGE, _WOOD = (26, 112, 68), (14, 72, 44), (92, 56, 32)
_LETTERING = (214, 236, 220)


@functools.cache
def _felt(width: int) -> Image.Image:
    """Flat colours, since a gradient would come out of a GIF in bands."""
    image = Image.new("RGB", (width, _HEIGHT), _WOOD)
    box = (_RAIL, _RAIL, width - _RAIL - 1, _HEIGHT - _RAIL - 1)
    ImageDraw.Draw(image).rounded_rectangle(box, 12, _FELT, _FELT_EDGE, 3)
    return image


def _waste_offsets(cards: int, room: int) -> list[int]:
    """Where each card of the waste starts. When room is short, the oldest close up first."""
    gaps = max(cards - 1, 0)
    spare = room - gaps * _TIGHTEST_FAN
    wide = min(gaps, spare // (_FAN_ACROSS - _TIGHTEST_FAN))
    return list(accumulate([0] + [_TIGHTEST_FAN] * (gaps - wide) + [_FAN_ACROSS] * wide))[:cards]


class _Picture:
    """The picture of one position, whose size depends only on the number of columns."""

    def __init__(self, state: State, move: int) -> None:
        self._state, self._move = state, move
        self._width = max(int(state[COLUMNS]), FOUNDATION_COUNT) * _PITCH + _SIDES
        self.image = _felt(self._width).copy()
        self._pen = ImageDraw.Draw(self.image)

    def _put(self, sprite: Image.Image, x: int, y: int) -> None:
        self.image.paste(sprite, (x, y), sprite)

    def _put_card(self, face: Image.Image, x: int, y: int, moved: bool = False) -> None:
        self._put(sprites.shadow(), x - SHADOW_MARGIN, y - SHADOW_MARGIN)
        self._put(face, x, y)
        if moved:
            self._put(sprites.halo(), x, y)

    def _write(self, text: str, x: int, y: int, anchor: str = "mm") -> None:
        self._pen.text((x, y), text, _LETTERING, sprites.font(14), anchor)

    def _left_of(self, place: int, places: int) -> int:
        return (self._width - places * _PITCH + _PITCH - CARD_WIDTH) // 2 + place * _PITCH

    def _arrivals(self, pile: int) -> int:
        return count_of(self._move) if self._move and target_of(self._move) == pile else 0

    def lay_foundations(self, before: State | None) -> None:
        tops = foundation_tops(self._state)
        earlier = foundation_tops(before) if before is not None and self._arrivals(HOME) else tops
        for pile, top in enumerate(tops):
            x = self._left_of(pile, len(tops))
            if top:
                self._put_card(sprites.card_face(top), x, _HOME_Y, top != earlier[pile])
            else:
                self._put(sprites.empty_place(pile // COPIES), x, _HOME_Y)

    def lay_columns(self) -> None:
        columns = int(self._state[COLUMNS])
        for column in range(columns):
            x, cards = self._left_of(column, columns), column_cards(self._state, column).tolist()
            self._write(str(column), x + CARD_WIDTH // 2, _COLUMNS_Y - 13)
            self._put(sprites.empty_place(), x, _COLUMNS_Y)
            fan = min(_FAN_DOWN, _COLUMN_ROOM // max(len(cards) - 1, 1))
            for row, card in enumerate(cards):
                moved = row >= len(cards) - self._arrivals(column)
                self._put_card(sprites.card_face(card), x, _COLUMNS_Y + row * fan, moved)

    def lay_talon(self) -> None:
        stock, waste = int(self._state[STOCK_SIZE]), waste_cards(self._state).tolist()
        left = _MARGIN + _PITCH
        for x in (_MARGIN, left):
            self._put(sprites.empty_place(), x, _TALON_Y)
        for layer in range(-(-stock // _CARDS_PER_LAYER)):
            self._put_card(sprites.card_back(), _MARGIN - 2 * layer, _TALON_Y - 2 * layer)
        offsets = _waste_offsets(len(waste), self._width - _MARGIN - CARD_WIDTH - left)
        for index, (card, offset) in enumerate(zip(waste, offsets, strict=True)):
            moved = index >= len(waste) - self._arrivals(WASTE)
            self._put_card(sprites.card_face(card), left + offset, _TALON_Y, moved)

    def label(self, caption: str) -> None:
        state, y = self._state, _TALON_Y + CARD_HEIGHT + 15
        self._write(f"stock {state[STOCK_SIZE]}", _MARGIN + CARD_WIDTH // 2, y)
        self._write(f"waste {len(waste_cards(state))}", _MARGIN + _PITCH + CARD_WIDTH // 2, y)
        self._write(caption, self._width // 2, y)
        home = f"{state[HOME_COUNT]} of {FOUNDATION_COUNT * int(state[RANKS])} home"
        self._write(home, self._width - _MARGIN, y, "rm")


def draw_image(
    state: State, caption: str = "", move: int = NO_MOVE, before: State | None = None
) -> Image.Image:
    """An RGB picture of a position.

    Args:
        state: The position.
        caption: A line of text to write at the foot.
        move: The move that led to it, whose cards get a golden rim.
        before: The position before that move, which tells which foundation a card went to.
    """
    picture = _Picture(state, move)
    picture.lay_foundations(before)
    picture.lay_columns()
    picture.lay_talon()
    picture.label(caption)
    return picture.image


def draw_png(state: State, caption: str = "") -> bytes:
    """A position as the bytes of a PNG file, marked as a `PICTURE`."""
    file, notes = io.BytesIO(), PngImagePlugin.PngInfo()
    notes.add_text("Software", "ft-gym")
    draw_image(state, caption).save(file, "PNG", pnginfo=notes)
    return file.getvalue()
