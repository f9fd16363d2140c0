"""A played game as an animated GIF."""

from typing import TYPE_CHECKING

import numpy as np
from PIL import GifImagePlugin, Image

from ft_gym._outputs import Kind
from ft_gym.drawing import sprites
from ft_gym.drawing.image import draw_image
from ft_gym.drawing.scenes import scenes
from ft_gym.rules.cards import deck
from ft_gym.rules.variants import MAX_RANKS

if TYPE_CHECKING:  # a `Game` draws itself, and so imports this package
    from ft_gym.game import Game

_COMMENT = b"Drawn by ft-gym"
ANIMATION = Kind("an animation", rb"(?s)\AGIF89a.*" + _COMMENT, ".gif")

_UNCHANGED = 255  # the palette's transparent entry
_KEEP_FRAME = 1
_SHORTEST_FRAME_MS = 20  # browsers slow down anything quicker
_END_FRAME_MS = 2000


def _palette(table: Image.Image) -> Image.Image:
    """Colours for the whole game: those of its first picture, and of cards yet to be seen."""
    sample = Image.new("RGB", (table.width, table.height + sprites.CARD_HEIGHT))
    sample.paste(table)
    others = [*map(sprites.card_face, deck(MAX_RANKS)[-MAX_RANKS - 3 :: 2]), sprites.halo()]
    for place, sprite in enumerate(others):
        sample.paste(sprite, (place * sprites.CARD_WIDTH, table.height), sprite)
    return sample.quantize(_UNCHANGED, Image.Quantize.FASTOCTREE)


def draw_gif(game: "Game", seconds_per_move: float) -> bytes:
    """A game as the bytes of a looping GIF. Each frame holds only the pixels that changed.

    Args:
        game: It is shown from its start to its present position.
        seconds_per_move: How long each position is shown. The first and last are shown longer.
    """
    story = list(scenes(game))
    palette = _palette(draw_image(*story[0]))
    chunks: list[bytes] = []
    shown = None
    for number, scene in enumerate(story):
        frame = draw_image(*scene).quantize(palette=palette, dither=Image.Dither.NONE)
        pixels = np.asarray(frame)
        if shown is None:
            frame.putpalette(bytes(palette.getpalette() or []).ljust(3 * 256, b"\0"))
            info = {"loop": 0, "optimize": False, "comment": _COMMENT}
            chunks += GifImagePlugin.getheader(frame, info=info)[0]
        else:
            frame = Image.fromarray(np.where(pixels == shown, np.uint8(_UNCHANGED), pixels))
        shown = pixels
        duration = max(round(1000 * seconds_per_move), _SHORTEST_FRAME_MS)
        if number in (0, len(story) - 1):
            duration = max(duration, _END_FRAME_MS)
        chunks += GifImagePlugin.getdata(
            frame, duration=duration, transparency=_UNCHANGED, disposal=_KEEP_FRAME
        )
    return b"".join([*chunks, b";"])
