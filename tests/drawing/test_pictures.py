"""Text, images and GIFs of positions, and `ft-gym replay`."""

import io
import json

import numpy as np
import pytest
from PIL import Image, ImageSequence

from ft_gym import Game
from ft_gym._outputs import is_of_kind
from ft_gym.drawing import sprites
from ft_gym.drawing.animation import ANIMATION, draw_gif
from ft_gym.drawing.image import PICTURE, draw_image, draw_png
from ft_gym.drawing.scenes import scenes
from ft_gym.drawing.text import draw_text
from ft_gym.rules.cards import RED, deck
from tests.tables import LARGEST, LAST_DRAW, SMALLEST, nearly_won

GAMES = "\n".join(
    json.dumps(game)
    for game in (
        {"deal": 1, "moves": ["d", "7-3", "7-f"]},
        {"position": nearly_won(), "moves": ["0-f"]},
    )
)


def test_the_text_of_a_position():
    position = {
        "columns": [["5C", "6S"], [], ["4D"], ["AH"]],
        "waste": ["2C", "3H"],
        "foundations": ["2S"],
    }
    assert draw_text(Game.from_position(position, variant="mini").state).splitlines() == [
        "home   -- -- 2S -- -- -- -- --",
        "stock  40",
        "waste  2C 3H",
        "",
        " 0   1   2   3",
        "5C  --  4D  AH",
        "6S",
    ]


def test_each_card_is_told_by_its_top_edge_or_its_left_edge_alone():
    faces = {card: np.array(sprites.card_face(card), int) for card in deck(13)}
    assert len({face[:18].tobytes() for face in faces.values()}) == 52
    assert len({face[:, :18].tobytes() for face in faces.values()}) == 52
    for card, face in faces.items():
        corner = face[4:34, 4:16]
        assert (corner[..., 0] - corner[..., 1] > 100).any() == bool(card & RED)


@pytest.mark.parametrize("variant", ["forty-thieves", "limited", LARGEST, SMALLEST])
def test_pictures_keep_their_size_and_show_each_draw(variant):
    game = Game(1, variant)
    game.play_line(["d"] * game.variant.stock)
    images = [draw_image(scene.state) for scene in list(scenes(game))[-3:]]
    assert {(image.mode, image.size) for image in images} == {
        ("RGB", draw_image(Game(2, variant).state).size)
    }
    assert len({image.tobytes() for image in images}) == 3


def test_a_gif_has_a_true_frame_for_each_move():
    game = Game(1, auto_home="aces-twos")
    game.play_line("d 7-3 d")
    assert len(game.line) > 3
    with Image.open(io.BytesIO(draw_gif(game, 0.25))) as gif:
        frames = [
            (np.array(frame.convert("RGB"), int), frame.info["duration"])
            for frame in ImageSequence.Iterator(gif)
        ]
    assert [duration for _, duration in frames] == [2000, *[250] * (len(game.line) - 1), 2000]
    for (frame, _), scene in zip(frames, scenes(game), strict=True):
        wrong = np.abs(frame - np.array(draw_image(*scene))).max(axis=2) > 60
        assert wrong.sum() < 20


def test_our_pictures_are_told_from_anyone_elses(tmp_path):
    game = Game(1, "mini")
    for kind, data in ((PICTURE, draw_png(game.state)), (ANIMATION, draw_gif(game, 1))):
        path = tmp_path / f"table{kind.suffix}"
        path.write_bytes(data)
        assert is_of_kind(path, kind)
        draw_image(game.state).save(path)
        assert not is_of_kind(path, kind)


def test_the_last_scene_says_how_the_game_ended():
    for position, move, ending in [
        (nearly_won(), "0-f", "won"),
        (nearly_won(2), "0-f", "stopped here"),
        (LAST_DRAW, "d", "no moves left"),
    ]:
        game = Game.from_position(position)
        game.play(move)
        assert [scene.caption for scene in scenes(game)] == [
            "Start",
            f"Move 1 of 1: {move} ({ending})",
        ]


@pytest.mark.parametrize("terminal", ["0", "1"])
def test_replay_shows_each_position(cli, monkeypatch, terminal):
    monkeypatch.setenv("TTY_COMPATIBLE", terminal)
    monkeypatch.setenv("TERM", "xterm")
    code, stdout, _ = cli("replay", "-", "--delay", 0, stdin=GAMES)
    assert code == 0 and "Deal 1" in stdout and "Move 2 of 3: 7-3" in stdout


def test_replay_lists_positions_as_json(cli):
    start, end = cli("replay", "-", "--game", 2, "--json", stdin=GAMES).rows
    assert (start["move"], end["move"]) == (None, "0-f")
    assert Game.from_position(end["position"]).won


def test_replay_writes_a_gif(cli, tmp_path):
    (row,) = cli("replay", "-", "--gif", tmp_path / "game.gif", "--json", stdin=GAMES).rows
    with Image.open(row["gif"]) as gif:
        assert gif.n_frames == row["frames"] == 4


@pytest.mark.parametrize(
    ("arguments", "stdin", "message"),
    [
        (
            [],
            '{"deal": 1, "moves": ["d", "0-f"]}',
            "Move 2: 0-f is illegal: no foundation is ready",
        ),
        (["--game", 3], GAMES, "no game 3; the file has 2"),
        (["--delay", "nan"], GAMES, "--delay must be"),
        (["--gif", "games.jsonl"], GAMES, "ends in .gif"),
    ],
)
def test_replay_refuses_bad_input(cli, arguments, stdin, message):
    code, stdout, stderr = cli("replay", "-", *arguments, stdin=stdin)
    assert (code, stdout) == (2, "") and message in stderr
