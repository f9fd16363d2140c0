import dataclasses
import json
from concurrent.futures import ThreadPoolExecutor

import numpy as np
import pytest

import agents
from agents.hints import Adviser, Hint
from agents.players.registry import FAIR_AGENTS
from benchmarks.hints import CircleError, follow_hints, measure
from ft_gym import Game, InputError
from ft_gym.rules.notation import move_name, parse_move
from ft_gym.rules.variants import CAPACITIES, VARIANTS
from ft_gym.search.loops import cut_loops, new_loop_cutter
from tests.hints.claims import check_claims, is_progress
from tests.slow_position import slow_position
from tests.tiny import layout, midgame

SMALL = "ranks=4,columns=4,depth=5,build=suit"
OTHERS_HOME = "6C 6C 6S 6S 6D 6D"


def progress_is_possible(game):
    """By plain search of every position that column moves reach."""
    waiting, seen = [game], set()
    while waiting:
        game = waiting.pop()
        for move in game.legal_moves():
            if is_progress(move):
                return True
            (later := game.copy()).play(move)
            if (key := str(sorted(later.position()["columns"]))) not in seen:
                seen.add(key)
                waiting.append(later)
    return False


def play_checked(agent, game, by_move):
    for advice, *_ in follow_hints(Adviser(agent), game, by_move):
        if advice.status == "playing":
            for option in (advice, *advice.alternatives):
                assert option.plan[0] == option.move and is_progress(option.plan[-1])
                check_claims(option, game)
            chances = [option.win_probability or 0 for option in (advice, *advice.alternatives)]
            assert chances == sorted(chances, reverse=True)
    assert (advice.move, advice.plan) == (None, [])
    assert advice.status == ("won" if game.won else "stuck")
    assert advice.lost != game.won
    assert not progress_is_possible(game)


@pytest.mark.parametrize("by_move", [False, True])
@pytest.mark.parametrize("agent", FAIR_AGENTS)
def test_every_fair_agent_leads_to_a_true_end_with_true_reasons(agent, by_move):
    variant = "mini" if agent == "planner-strong" else "forty-thieves"
    play_checked(agent, Game(20002, variant), by_move)
    play_checked(agent, Game(20003, variant, capacity="single", auto_home="aces-twos"), by_move)


@pytest.mark.parametrize("capacity", CAPACITIES)
@pytest.mark.parametrize("variant", VARIANTS)
def test_every_variant_and_capacity_gets_legal_hints(variant, capacity):
    play_checked("planner@100", Game(20005, variant, capacity=capacity), by_move=False)


@pytest.mark.parametrize("by_move", [False, True])
@pytest.mark.parametrize("agent", ["random", "greedy", "lookahead"])
def test_no_circles_in_many_small_games(agent, by_move):
    adviser = Adviser(agent)
    for deal in range(1, 151):
        variant = SMALL if deal % 2 else SMALL.replace("suit", "alternating")
        mode = ("off", "safe", "aces-twos")[deal % 3]
        game = Game(deal, variant, capacity=CAPACITIES[deal // 2 % 4], auto_home=mode)
        *_, (last, *_) = follow_hints(adviser, game, by_move)
        assert last.status == ("won" if game.won else "stuck")
        assert not progress_is_possible(game)


def test_the_circle_check_notices_a_circle():
    class Ditherer:
        def hint(self, position, recent):
            return Hint("playing", "", "", "1-0" if len(recent) % 2 else "0-1")

    game = Game.from_position(layout(["6H 5H", "2C 6H", "3C", "4S"]))
    with pytest.raises(CircleError):
        list(follow_hints(Ditherer(), game, by_move=True))


def test_loops_are_cut_even_when_they_rename_columns():
    state = Game.from_position(layout(["2C 5H", "6S", "", ""], "3D")).state
    line = np.array([*map(parse_move, ("0-2", "2-3", "w-2", "d")), 0], np.int16)
    cut_loops(new_loop_cutter(len(line)), state, line)
    assert [move_name(move) for move in line[: line.argmin()]] == ["0-2", "w-3"]


@pytest.mark.parametrize("agent", FAIR_AGENTS)
def test_the_order_of_the_stock_changes_no_hint(agent):
    game = midgame(20010, 12)
    positions = [game.position(), game.position(stock=False), game.resample_stock(1).position()]
    first, *others = (agents.hint(position, agent) for position in positions)
    assert others == [first, first]


def test_threads_get_the_hints_that_one_would():
    adviser, positions = Adviser(), [midgame(deal, 10).position() for deal in range(1, 30)]
    with ThreadPoolExecutor(4) as pool:
        assert list(pool.map(adviser.hint, positions)) == list(map(adviser.hint, positions))


def test_only_the_planner_states_a_chance():
    position = midgame(20010, 12).position()
    assert 0 < agents.hint(position).win_probability < 1
    assert agents.hint(position, "lookahead")["win_probability"] is None
    fallback = agents.hint(Game(1, SMALL))
    assert (fallback.agent, fallback.win_probability) == ("lookahead", None)
    assert "has not learned this game" in fallback.note


def test_the_end_is_certain_once_nothing_is_hidden():
    advice = agents.hint(layout(["5H 6H", "5H", "", ""], foundations=OTHERS_HOME + " 4H 4H"))
    assert (advice.win_probability, advice.plan[-1]) == (1.0, "d")
    won = agents.hint(layout([""] * 4, foundations=OTHERS_HOME + " 6H 6H"))
    assert (won.status, won.move, won.win_probability) == ("won", None, 1.0)


def test_a_plan_spells_out_the_automatic_moves_still_to_be_made():
    advice = agents.hint(layout(["6H AS", "2S", "5C", "3D"], rest="waste", auto_home="aces-twos"))
    assert advice.plan == ["0-f", "1-f"]
    assert advice.chosen == [False, False]
    assert advice.details == "The plan gains an empty column and sends 2 cards home."


def test_the_opening_of_deal_3_is_rated_above_its_alternatives():
    advice = agents.hint(Game(3, auto_home="aces-twos"))
    assert advice.win_probability >= advice.alternatives[0].win_probability > 0


def test_a_stock_larger_than_the_deals_is_refused_but_still_opens():
    game = Game(14)
    while sum(map(len, game.position()["columns"])) >= 40:  # so some dealt cards are at home
        game.play_line(agents.hint(game).plan)
    forgetful = game.position(stock=False)
    assert forgetful.pop("foundations")
    with pytest.raises(InputError, match=r"in the waste, but only 64 .* under 'foundations'"):
        agents.hint(forgetful)
    with pytest.raises(InputError, match=r"leaves 104 cards in the stock .* but only 64"):
        agents.hint({"columns": [[]] * 10})
    assert Game.from_position(forgetful).legal_moves()


def test_the_search_for_progress_is_bounded_and_says_so():
    advice = agents.hint(slow_position(), "greedy")
    assert (advice.status, advice.lost) == ("stuck", False)
    assert advice.reason == "No progress was found in 50,000 positions."


def test_json_is_a_copy_of_every_field():
    advice = agents.hint(Game(14))
    assert advice.alternatives and advice.hoped_for
    assert advice.to_json() == dataclasses.asdict(advice)
    advice.to_json()["plan"].clear()
    assert advice.plan


@pytest.mark.parametrize(
    ("recent", "message"),
    [
        (["d"], "d is progress"),
        (["0-1"], "cannot have led"),
        (["0-12"], "cannot have led"),
        (7, "list"),
    ],
)
def test_bad_recent_moves(recent, message):
    with pytest.raises(InputError, match=message):
        agents.hint(Game(1), recent=recent)


def test_the_command(cli):
    text = json.dumps(Game(1).position(stock=False))
    (row,) = cli("hint", "-", "--json", stdin=text).rows
    assert row == agents.hint(Game(1)).to_json()
    assert f"Move:  {row['move']}" in cli("hint", "-", stdin=text).stdout
    code, _, stderr = cli("hint", "-", "--agent", "solver", stdin=text)
    assert code == 2 and "sees the stock" in stderr
    code, _, stderr = cli("hint", "-", stdin=text.replace("KD", "5H"))
    assert code == 2 and "more than two copies of 5H" in stderr


def test_the_benchmark_finds_that_hints_say_what_the_planner_thinks():
    games = [Game(deal, "mini") for deal in range(20001, 20031)]
    row = measure("planner", games, strays=2, draws=1)
    assert row["draws"] > 20 and row["p95_characters"] <= 140 and row["median_repeats"] <= 4
    assert row["warnings"] > 10 and row["waits"] > 10 and row["alternatives"] > 500
    faults = ["idle_warnings", "above_the_hint", "other_games", "strays_underrated"]
    assert {key: row[key] for key in faults} == dict.fromkeys(faults, 0)
    assert row["misrated"] < 0.02 * row["alternatives"]
    assert row["strays"] > row["strays_taken_back"] > 0
