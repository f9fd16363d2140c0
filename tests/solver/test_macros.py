"""Macro moves follow the rules, and their beams win."""

import random
import runpy
from pathlib import Path

import numpy as np
import pytest
from safetensors.numpy import load_file

from agents.solving.maps import known_verdicts
from ft_gym import Game
from ft_gym.rules.deals import TRAINING_DEALS
from ft_gym.rules.moves import MAX_MOVES
from ft_gym.rules.notation import move_name
from ft_gym.rules.replaying import wins
from ft_gym.rules.state import STOCK_SIZE
from ft_gym.rules.variants import make_rules
from ft_gym.search.macros import GAINS, MOST_CHILDREN, TABLES_ON_THE_WAY, expand
from ft_gym.search.tables import MOVE_BITS, TABLE, draw, new_tables, set_table, tidy
from ft_gym.solver.beams import widening_beams
from ft_gym.solver.macros import value
from ft_gym.solver.macros.beam import MacroBeam
from ft_gym.solver.macros.ways import new_ways, spell_way

WEIGHTS = load_file(value.WEIGHTS)
MOVES = np.empty(MAX_MOVES, np.int16)


def table_of(state):
    set_table(state, table := new_tables(1)[0])
    return table


def line_of(state, macros):
    """The moves of macro moves that each come after so many draws."""
    ways = new_ways(1 + len(macros))
    for entry, (drawn, macro) in enumerate(macros, 1):
        ways.origins[entry], ways.draws[entry], ways.macros[entry] = entry - 1, drawn, macro
    return ways.line[: spell_way(ways, len(macros), state, table_of(state))].tolist()


def children_of(start, table):
    children, work = new_tables(MOST_CHILDREN), new_tables(TABLES_ON_THE_WAY)
    children = children[: expand(start, table, GAINS, work, MOVES, children)]
    for child in children:
        tidy(start, child, MOVES)
    return children


def beam_wins(game, width, weights=WEIGHTS):
    beam = MacroBeam(game.state, width, value.make_network(weights))
    for _ in beam.run():
        pass
    assert beam.line is None or wins(game.state, np.array(beam.line, np.int16))
    return beam.line is not None


@pytest.mark.parametrize("variant", ["limited", "streets", "ranks=9,columns=8,depth=3"])
@pytest.mark.parametrize(
    ("capacity", "auto_home"), [("single", "safe"), ("doubling", "aces-twos"), ("free", "off")]
)
def test_macro_moves_are_legal_and_lead_to_their_tables(variant, capacity, auto_home):
    generator, lengths = random.Random(0), set()
    for number in range(20001, 20021):
        game = Game(number, variant, capacity=capacity, auto_home=auto_home)
        start, table, macros = game.state.copy(), table_of(game.state), []
        for drawn in range(start[STOCK_SIZE]):
            tidy(start, table, MOVES)
            while len(children := children_of(start, table)) and generator.random() < 0.8:
                table = max(children, key=lambda c: generator.random() * int(c["macro"]) ** 0.1)
                macros.append((drawn, int(table["macro"])))
                lengths.add(-(-macros[-1][1].bit_length() // MOVE_BITS))
            draw(start, table)
        tidy(start, table, MOVES)
        game.play_line(map(move_name, line_of(start, macros)))

        afresh = table_of(game.state)
        for field in set(TABLE.names) - {"macro", "origin", "waste", "drawn"}:
            assert np.array_equal(table[field], afresh[field]), field
    assert lengths == {1, 2, 3}


def test_a_wide_beam_wins_just_the_small_deals_that_can_be_won():
    verdicts = known_verdicts(make_rules("mini"))
    for deal in range(20001, 20041):
        assert beam_wins(Game(deal, "mini"), 1000) == (verdicts[deal] == "won"), deal


def test_the_values_are_those_of_the_network():
    start, network = Game(20001).state, value.make_network(WEIGHTS)
    value.look_ahead(network, start)
    found = np.array(value.rate(network, start, table_of(start))) / value.STEPS
    hidden = np.maximum(WEIGHTS["hidden.weight"] @ network.inputs + WEIGHTS["hidden.bias"], 0)
    assert found == pytest.approx(WEIGHTS["out.weight"] @ hidden, abs=0.01)


def test_the_narrowest_beam_wins_a_third_of_the_deals():
    assert sum(beam_wins(Game(deal), 32) for deal in range(20001, 20031)) >= 10


def test_beams_that_cannot_widen_differ_from_each_other():
    beams, work = widening_beams(Game(20006).state, memory=200_000), []
    for _ in range(4):
        beam = next(beams)
        for _ in beam.run():
            pass
        work.append(beam.positions)
    assert len(set(work)) == 4 and max(work) < 2 * min(work)


def test_the_fitting_script_learns_to_win():
    script = runpy.run_path(str(Path(__file__).parents[2] / "scripts" / "fit_macro_value.py"))
    weights = script["fit"](list(script["collect"](TRAINING_DEALS[:20])))
    backwards = weights | {"out.weight": -weights["out.weight"]}
    games = [Game(deal, "limited") for deal in range(20001, 20011)]
    assert sum(beam_wins(game, 32, weights) for game in games) >= 5
    assert not any(beam_wins(game, 32, backwards) for game in games)
