"""Files of positions and games, clean and as people really write them."""

import json
import tracemalloc

import numpy as np
import pytest

from ft_gym import Game, IllegalMoveError, InputError
from ft_gym.formats.deal_files import load_deals
from ft_gym.formats.files import (
    POSITION_FORMATS,
    format_position,
    iter_games,
    load_game,
    load_position,
    parse_position,
)
from tests.tables import LARGEST, LAST_DRAW, ROOMY, SAVED_AS

PILES = ("columns", "waste", "foundations", "stock")
COLUMNS = [["5C", "6S"], [], ["6H", "2D", "AC"], ["4D"]]
GAME = {"format": 1, "deal": 1, "moves": ["d", "7-3", "7-f"]}


def load_games(path):
    return list(iter_games(path))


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


def positions_of_a_game(*rules, **house_rules):
    game, generator = Game(3, *rules, **house_rules), np.random.default_rng(0)
    while (actions := np.flatnonzero(game.action_mask("useful"))).size:
        yield game
        game.step(generator.choice(actions))


@pytest.mark.parametrize(
    ("variant", "house_rules"),
    [
        ("forty-thieves", {}),
        ("mini", {"auto_home": "safe"}),
        ("streets", {"capacity": "single"}),
        (ROOMY, {}),
        (LARGEST, {}),
    ],
)
def test_a_printed_game_reads_back_with_its_rules(variant, house_rules):
    for game in positions_of_a_game(variant, **house_rules):
        assert parse_position(str(game)).position(stock=False) == game.position(stock=False)


PRINTED = """\
home   -- -- -- -- AH -- -- --
stock  41
waste  3S

 0   1   2   3
5C  --  6H  4D
        2D
        AC
"""


@pytest.mark.parametrize("saved", SAVED_AS)
def test_the_columns_of_a_printed_table_run_down_the_page(write, saved):
    game = load_position(write(SAVED_AS[saved](f"Deal 3\n```\n{PRINTED}```")), variant="mini")
    assert piles(game) == {
        "columns": [["5C"], [], ["6H", "2D", "AC"], ["4D"]],
        "waste": ["3S"],
        "foundations": ["AH"],
        "stock": None,
    }


@pytest.mark.parametrize(
    ("text", "message"),
    [
        ("\n".join(map(str.strip, PRINTED.split("\n"))), "Line 7: '2D' does not line up"),
        (PRINTED.replace("  ", " "), "Line 7: '2D' does not line up"),
        (PRINTED.replace("        2D", "    2D"), "Line 7: '2D' does not line up"),
        (
            PRINTED.removesuffix("        AC\n"),
            "said to hold 41 cards, but 42 are not on the table",
        ),
    ],
    ids=["stripped", "squeezed", "under an empty column", "cut short"],
)
def test_a_printed_table_that_was_damaged_is_refused(text, message):
    with pytest.raises(InputError, match=message):
        parse_position(text, variant="mini")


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


@pytest.mark.parametrize("encoding", ["utf-8", "utf-16"])
def test_a_game_is_found_in_a_large_file_in_little_memory(write, encoding):
    filler = json.dumps(GAME | {"agent": "é" * 10_000}, ensure_ascii=False)
    lines = [filler] * 2000 + [json.dumps(GAME | {"deal": 2, "moves": ["d"]}), '{"deal": 3, "mo']
    path = write("\r\n".join(lines).encode(encoding))
    load_game(path)  # so that no kernel is loaded below
    tracemalloc.start()
    try:
        assert load_game(path, deal=2).line == ["d"]
        assert tracemalloc.get_traced_memory()[1] < path.stat().st_size / 5
    finally:
        tracemalloc.stop()
    with pytest.raises(InputError, match="Line 2002 is not valid JSON at column 13"):
        load_game(path, deal=3)


@pytest.mark.parametrize("extra", ["x" * 2**21, [True] * 2**19], ids=["text", "list"])
def test_a_game_past_the_limit_is_not_called_malformed(write, extra):
    path = write(f"{json.dumps(GAME)}\n{json.dumps(GAME | {'extra': extra})}")
    with pytest.raises(InputError, match="Line 2 starts a value of more than 1 MB"):
        load_games(path)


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


def test_what_solvitaire_prints_is_read():
    """Its printer gives a list for each foundation, and `""` for any pile that is empty."""
    clubs, spades = (["A" + suit, *(f"{rank}{suit}" for rank in range(2, 7))] for suit in "CS")
    printed = {
        "tableau piles": [
            ["6H", "5H", "4H"],
            "",
            ["6D", "5D", "4D", "3D"],
            ["AH", "AH", "2D", "AD"],
        ],
        "foundations": [clubs, "", spades, "", clubs, "", spades, ""],
        "stock": ["6H", "5H", "4H", "3H", "3H", "2H", "2H", "6D", "5D", "4D", "3D", "2D", "AD"],
        "waste": "",
    }
    game = parse_position(json.dumps(printed), variant="mini")
    assert piles(game) == {
        "columns": [pile or [] for pile in printed["tableau piles"]],
        "waste": [],
        "foundations": ["6C", "6C", "6S", "6S"],
        "stock": printed["stock"][::-1],
    }
    drawn = printed | {"stock": "", "waste": printed["stock"]}
    assert piles(parse_position(json.dumps(drawn), variant="mini"))["stock"] == []


def test_solvitaires_ranks_may_be_numbers():
    game = Game(1)
    game.play_line("d 7-3 7-f")
    text = format_position(game, "solvitaire")
    for letter, number in zip("AJQK", (1, 11, 12, 13), strict=True):
        text = text.replace(f'"{letter}', f'"{number}')
    assert piles(parse_position(text)) == piles(game)
    with pytest.raises(InputError, match="'0d' is not a card"):
        parse_position(text.replace('"3d"', '"0d"'))


@pytest.mark.parametrize("line", ["deal: #ms24", "Deal =   #24  # from PySolFC", "deal: ms24"])
def test_a_layouts_deal_may_be_written_as_pysolfc_shows_it(line):
    assert parse_position(f"{line}\n5C\n-\n6H\n4D", variant="mini").deal == 24


DEEP = "[" * 1300 + "]" * 1300


@pytest.mark.parametrize("load", [load_position, lambda path: load_game(path, deal=1), load_games])
@pytest.mark.parametrize("key", ["format", "variant", "capacity", "deal", "columns", "position"])
def test_a_deeply_nested_value_gets_a_short_sentence(write, load, key):
    moves = "" if load is load_position else f', "moves": [{DEEP}]'
    with pytest.raises(InputError) as caught:
        load(write(f'{{"{key}": {DEEP}{moves}}}'))
    assert len(str(caught.value).partition("input.txt")[2]) < 250


@pytest.mark.timeout(60)  # these take a few milliseconds, and hours where the time is quadratic
@pytest.mark.parametrize("load", [load_position, load_games, load_deals])
@pytest.mark.parametrize("start", ["a", "0: AS", "[", "1", "deal,note\n#"])
@pytest.mark.parametrize("filler", [" ", "\t", "9"])
def test_a_very_long_run_gets_a_short_sentence(write, load, start, filler):
    with pytest.raises(InputError) as caught:
        load(write(start + filler * 1_000_000 + "x"))
    assert len(str(caught.value).partition("input.txt")[2]) < 250
