"""`ft-gym deal`."""

import pytest
from PIL import Image

from ft_gym import Game
from ft_gym.formats.files import parse_position


def test_json_is_one_line_with_the_position(cli):
    (row,) = cli("deal", 20260726, "--variant", "maria", "--capacity", "free", "--json").rows
    assert row == {"format": 1, **Game(20260726, "maria", capacity="free").position()}


@pytest.mark.parametrize("style", ["text", "json", "solvitaire"])
def test_what_it_shows_can_be_read_back(cli, style):
    code, stdout, _ = cli("deal", 1, "--format", style)
    assert code == 0
    assert parse_position(stdout).position()["stock"] == Game(1).position()["stock"]


def test_it_can_draw_the_table(cli, tmp_path):
    assert cli("deal", 1, "--image", tmp_path / "deal.png").code == 0
    with Image.open(tmp_path / "deal.png") as image:
        assert image.format == "PNG" and image.width > 800


@pytest.mark.parametrize(
    ("arguments", "message"),
    [
        ([0], "whole number"),
        ([-5], "whole number"),
        ([10**20], "whole number"),
        ([1, "--variant", "minni"], "did you mean 'mini'"),
        ([1, "--format", "jsn"], "did you mean 'json'"),
        ([1, "--format", "text", "--json"], "give one of them"),
        ([1, "--image", "absent/deal.png"], "no folder absent"),
    ],
)
def test_bad_input_is_one_sentence_and_exit_2(cli, arguments, message):
    code, stdout, stderr = cli("deal", *arguments)
    assert (code, stdout) == (2, "")
    assert message in stderr.splitlines()[-1] and "Traceback" not in stderr
