"""Files of positions, games and deals, clean and as people really write them."""

import json

import pytest

from ft_gym import Game, IllegalMoveError, InputError
from ft_gym.formats.files import (
    POSITION_FORMATS,
    format_position,
    load_deals,
    load_game,
    load_games,
    load_position,
    parse_position,
)
from tests.tables import LAST_DRAW

PILES = ("columns", "waste", "foundations", "stock")
SAVED_AS = {
    "plain": str.encode,
    "bom": lambda text: text.encode("utf-8-sig"),
    "utf-16": lambda text: text.encode("utf-16"),
    "windows": lambda text: text.replace("\n", "\r\n").encode(),
    "padded": lambda text: ("\n\n" + text.replace("\n", "  \n\n") + "\n").encode(),
}
COLUMNS = [["5C", "6S"], [], ["6H", "2D", "AC"], ["4D"]]
GAME = {"format": 1, "deal": 1, "moves": ["d", "7-3", "7-f"]}


@pytest.fixture
def write(tmp_path):
    def save(data):
        path = tmp_path / "input.txt"
        path.write_bytes(data.encode() if isinstance(data, str) else data)
        return path

    return save


def piles(game):
    return {key: game.position().get(key) for key in PILES}


@pytest.mark.parametrize("saved", SAVED_AS)
@pytest.mark.parametrize("style", POSITION_FORMATS)
def test_each_format_reads_back(write, style, saved):
    game = Game(1)
    game.play_line("d 7-3 7-f 5-f d d")
    assert piles(load_position(write(SAVED_AS[saved](format_position(game, style))))) == piles(game)


@pytest.mark.parametrize("style", ["text", "json"])
def test_our_formats_keep_the_rules_and_an_unknown_stock(style):
    game = Game(10**19, "maria", capacity="linear", auto_home="safe")
    for start in (game, Game.from_position(game.position(stock=False))):
        assert parse_position(format_position(start, style)).position() == start.position()


@pytest.mark.parametrize("style", POSITION_FORMATS)
def test_a_position_pasted_with_its_code_fence(style):
    assert piles(parse_position(f"```json\n{format_position(Game(1), style)}\n```")) == piles(
        Game(1)
    )


def test_keywords_replace_the_files_rules(write):
    game = load_position(write(format_position(Game(1))), variant=None, capacity="free")
    assert (game.variant.name, game.capacity) == ("forty-thieves", "free")


def test_solvitaires_own_file_is_deal_1(reference):
    (deal,) = reference("solvitaire-deal-1.json")
    assert piles(parse_position(json.dumps(deal))) == piles(Game(1))
    assert json.loads(format_position(Game(1), "solvitaire")) == deal


def test_solvitaire_reverses_the_stock_and_lists_every_card_at_home():
    deal = json.loads(format_position(Game(1), "solvitaire"))
    assert deal["stock"][-1] == "3s" and deal["tableau piles"][2][2] == "10d"
    game = Game.from_position(LAST_DRAW)
    text = format_position(game, "solvitaire")
    assert len(json.loads(text)["foundations"]) == game.home
    assert piles(parse_position(text, variant="mini")) == piles(game)


@pytest.mark.parametrize(
    "text",
    [
        "0: 5C 6S\n1: -\n2: 6H 2D AC\n3: 4D\nwaste: 3S 3H\nfoundations: 2H",
        "5c 6s\n-\n6h 2d ac\n4d\nWaste: 3s 3h\nHome: 2h\nstock: ?",
        "My game, as it stands\n\n1. 5♣, 6♠\n2. (empty)\n3. 6♥, 2♦, A♣\n4. 4 ♦\nwaste = 3♠\n  3♥\n"
        "foundation: 2♥",
        "# from Tuesday\nwaste: 3S 3H\nhome: 2H\nColumn 0: 5C\t6S\ncol 1:\ncol 2: 6H;2D;AC  # hmm\n"
        "col 3: [4D]",
        "waste: 3S 3H\nfoundations: 2H\ncolumns:\n  5C 6S\n  none\n  6H 2D AC\n  4D",
    ],
)
def test_layouts_as_people_type_them(text):
    assert piles(parse_position(text, variant="mini")) == {
        "columns": COLUMNS,
        "waste": ["3S", "3H"],
        "foundations": ["2H"],
        "stock": None,
    }


@pytest.mark.parametrize(
    ("text", "message"),
    [
        ("", "No columns were found"),
        ("0: 5C\n1: 6X", "Line 2: '6X' is not a card"),
        ("5C 6S 1H", "Line 1: '1H' is not a card"),
        ("0: 5C\n2: 6S", "Line 2: Column 2 is out of order"),
        ("0: 5C\nwast: 6S", "Line 2: .*did you mean 'waste'"),
        ("0: 5C\nwaste: 6S\nwaste: 2S", "Line 3: The layout gives 'waste' twice"),
        ("format: 2\n0: 5C", "format '2'"),
        ('{"columns": [\n["5C",]]}', "Line 2 is not valid JSON"),
        ('{"waste": [], "waste": []}', "'waste' is given twice"),
        ("{}\n{}", "one position, but found 2"),
        pytest.param("[" * 100_000, "nests too deeply", id="deep"),
        pytest.param('{"deal": ' + "9" * 5000 + "}", "too long a number", id="long"),
        pytest.param("AS " * 400_000, "larger than the limit of 1 MB", id="large"),
        (b"\x89PNG\0\0", "not a text file"),
        ('{"tableau piles": [], "cells": []}', "'cells'"),
        ('{"tableau piles": [], "foundations": ["3c"]}', "3C without 2C"),
    ],
)
def test_a_bad_position_file_is_named_with_its_fault(write, text, message):
    with pytest.raises(InputError, match=f"input.txt.*{message}"):
        load_position(write(text))


@pytest.mark.parametrize("load", [load_position, load_games, load_deals])
def test_a_missing_file_or_a_folder(tmp_path, load):
    for path in (tmp_path / "absent.txt", tmp_path):
        with pytest.raises(InputError, match="Cannot read"):
            load(str(path))


@pytest.mark.parametrize("saved", SAVED_AS)
def test_games_are_replayed(write, saved):
    ending = {"position": LAST_DRAW, "moves": ["d"]}
    first, second = load_games(
        write(SAVED_AS[saved](f"{json.dumps(GAME)}\n{json.dumps(ending)}\n"))
    )
    assert (first.line, first.home) == (GAME["moves"], 1)
    assert second.over


def test_one_game_is_picked_by_its_place_or_its_deal(write):
    games = [GAME, {"deal": "2", "moves": []}, {"deal": 2, "moves": ["d"]}]
    path = write(json.dumps(games, indent=2))
    assert load_game(path, 2).deal == load_game(path, deal=2).deal == 2
    assert load_game(path, 2, deal="2").line == ["d"]
    with pytest.raises(InputError, match="no game 1 of deal 9"):
        load_game(path, deal=9)


def test_an_illegal_move_in_a_game_names_the_line_the_move_and_the_rule(write):
    path = write(f"{json.dumps(GAME)}\n\n{json.dumps(GAME | {'moves': ['d', '0-1']})}")
    with pytest.raises(IllegalMoveError, match=r"Line 3: Move 2: 0-1 is illegal: 7D cannot go on"):
        load_games(path)


@pytest.mark.parametrize(
    ("text", "message"),
    [
        ("\n", "no game in it"),
        ("7", "A game is an object"),
        ('{"deal": 1}', "needs 'moves'"),
        ('{"moves": []}', "needs a 'deal' or a 'position'"),
        ('{"format": 2}', "format 2"),
        ('{"deal": 1, "moves": [3]}', "Move 1: 3 is not a move"),
        (json.dumps(GAME) + '\n{"deal": 1, "mov', "Line 2 is not valid JSON"),
    ],
)
def test_a_bad_games_file(write, text, message):
    with pytest.raises(InputError, match=message):
        load_games(write(text))


@pytest.mark.parametrize("saved", SAVED_AS)
@pytest.mark.parametrize(
    "text",
    [
        "7\n8\n20001\n",
        "deal\n7\n\n8\n20001",
        "#7\n# 8\n#20001",
        "# 3 hard deals\n7  # the first\n8\n# and\n20001",
        "Hard deals of 2026\n\nDeal 7\nDeal #8\ngame 20001",
        '"deal",\n"7",\n8.0,\n,\n\'20001,',
        "agent;deal;won\nppo;7;0\nppo;8;1\ndqn;20001;0",
        "7-8\n20001",
    ],
)
def test_a_file_of_deals_reads_like_a_clean_one(write, capsys, text, saved):
    assert load_deals(str(write(SAVED_AS[saved](text)))) == [7, 8, 20_001]
    assert capsys.readouterr().err == ""


@pytest.mark.parametrize(
    "line", ["1,250", "1.250", "1 250", "1.2E+15", "12x", "seven", "0", "-3", "#N/A"]
)
def test_a_doubtful_line_of_deals_is_never_guessed(write, line):
    with pytest.raises(InputError, match="line 2"):
        load_deals(write(f"7\n{line}\n"))


def test_duplicates_count_once_and_are_reported(write, capsys):
    for deals in ("3,1-4", write("3\n1\n2\n3\n4")):
        assert load_deals(deals) == [3, 1, 2, 4]
        printed = capsys.readouterr()
        assert "1 duplicate deal left out, starting with 3" in printed.err and not printed.out


def test_a_sets_name_beats_a_file_of_that_name(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    for name in ("test", "mine"):
        (tmp_path / name).write_text("5\n")
    assert len(load_deals("test")) == 2000
    assert load_deals("./test") == load_deals("mine") == [5]
