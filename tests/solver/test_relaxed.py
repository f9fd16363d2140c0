"""The relaxed game never calls a position lost that can be won.

`FT_GYM_SOUNDNESS=20` runs twenty times as many positions.
"""

import os
import random
from collections import Counter

import numpy as np
import pytest
from pysat.formula import CNF
from pysat.solvers import Cadical195, Minisat22

from agents.solving.maps import SHIPPED_MAPS, known_verdicts, read_map, shipped_map
from ft_gym import Game
from ft_gym.rules.cards import deck
from ft_gym.rules.notation import parse_move
from ft_gym.rules.variants import make_rules
from ft_gym.solver.exhaustive import ExhaustiveSearch
from ft_gym.solver.relaxed import formula as formulas
from ft_gym.solver.relaxed import lines
from ft_gym.solver.relaxed.cnf import Cnf
from ft_gym.solver.relaxed.formula import require_bounds, write_formula
from ft_gym.solver.relaxed.game import relax
from ft_gym.solver.relaxed.lines import satisfies_formula
from ft_gym.solver.relaxed.room import demand_room
from ft_gym.solver.relaxed.runs import Moments, runs_in_colours, runs_in_suit
from ft_gym.solver.relaxed.search import RelaxedSearch
from tests.solver.slow_relaxed import fewest_runs

SCALE = int(os.environ.get("FT_GYM_SOUNDNESS", 1))
# Small enough for the exhaustive search, and tight enough that many deals are lost.
IN_SUIT, ALTERNATING = "ranks=5,columns=3,depth=4", "ranks=4,columns=2,depth=5,build=alternating"
HOUSE_RULES = [("single", "aces-twos"), ("linear", "safe"), ("doubling", "off"), ("free", "off")]


def positions(count, variant, capacity="doubling", auto_home="off"):
    """Deals, and what random play that likes to send cards home makes of them."""
    generator = random.Random(capacity)
    for deal in range(20001, 20001 + count):
        game = Game(deal, variant, capacity=capacity, auto_home=auto_home)
        for _ in range(generator.choice([0, 0, 8, 20, 40])):
            if moves := game.legal_moves():
                game.play(max(moves, key=lambda move: generator.random() + ("f" in move) / 2))
        yield game


def finished(search):
    while not search.finished:
        search.advance(1 << 20)
    return search


def solver_for(*cnfs):
    return Minisat22([row for cnf in cnfs for block in cnf.blocks() for row in block.tolist()])


def satisfiable(*cnfs):
    with solver_for(*cnfs) as solver:
        return solver.solve()


def codes(moves):
    return [parse_move(move) for move in moves]


@pytest.mark.parametrize("variant", [IN_SUIT, ALTERNATING])
@pytest.mark.parametrize("house", HOUSE_RULES)
def test_no_position_that_can_be_won_is_lost(variant, house):
    """The direct search sees every position, and the formula, which costs more, every 15th."""
    seen = Counter()
    for number, game in enumerate(positions(300 * SCALE, variant, *house)):
        real = finished(ExhaustiveSearch(game.state, 256 << 20))
        search = finished(RelaxedSearch(relaxed := relax(game.state), 16 << 20))
        assert (real.verdict, search.verdict) != ("won", "lost"), game.position()
        seen[real.verdict, search.verdict] += 1
        if number % 15:
            continue
        if real.verdict == "won":
            assert satisfies_formula(game.state, real.line), game.position()
        elif search.verdict == "lost" or variant == IN_SUIT:
            assert satisfiable(write_formula(relaxed).cnf) == (search.verdict != "lost")
    assert min(seen["won", "unknown"], seen["lost", "lost"]) >= 30 * SCALE


@pytest.mark.parametrize(("variant", "count"), [("forty-thieves", 600), (ALTERNATING, 60)])
def test_the_clauses_count_the_fewest_runs_exactly(variant, count):
    """On random tables, with full suits: small deals seldom have two shortfalls in one suit."""
    generator, game = random.Random(0), relax(Game(1, variant).state)
    game = game._replace(foundations=np.array([[0, 0], [0, 0], [2, 0], [3, 1]]))
    home = Counter([33, 34, 49, 50, 51, 49])
    rest = list((Counter(2 * deck(game.ranks)) - home).elements())
    tables, wanted = np.zeros((2, game.ranks + 2, 4, count * SCALE), int), []
    movers, alone = [], [generator.random() < 0.8 for _ in range(count * SCALE)]
    for moment, goes_alone in enumerate(alone):
        movers.append(generator.choice([card for card in rest if card & 15 > 1]))
        others = list((Counter(rest) - Counter(movers[-1:])).elements())
        others.sort(key=lambda card: generator.random() + (card & 15) / 40)
        size = generator.randrange(len(others))
        out = home + Counter(others[:size] + movers[-1:] * (not goes_alone))
        anchors = Counter(others[size:][: generator.randrange(10)])
        for table, cards in zip(tables, (out, out + anchors), strict=True):
            for card, copies in cards.items():
                table[card & 15, card >> 4, moment] = copies
        mover = movers[-1] if goes_alone else None
        wanted.append(fewest_runs(out, anchors, mover, game.ranks, game.foundations, game.in_suit))

    cnf = Cnf()

    def pinned(values):
        """Variables, not constants, so that no clause is folded away."""
        variables = cnf.new_variables(np.ones(values.shape, bool))
        cnf.require(np.where(values, variables, -variables))
        return variables

    counts = [[pinned(table > copies) for copies in range(2)] for table in tables]
    moments = Moments(*counts, np.array(movers) & 15, np.array(movers) >> 4, np.array(alone))
    runs = (runs_in_suit if game.in_suit else runs_in_colours)(cnf, game, moments, 30)
    more_than = np.array(cnf.add(*runs, 30)).tolist()
    with solver_for(cnf) as solver:
        assert solver.solve([-more_than[fewest][moment] for moment, fewest in enumerate(wanted)])
        for moment, fewest in enumerate(wanted):
            assert not fewest or not solver.solve([-more_than[fewest - 1][moment]])
    assert len(set(wanted)) >= 4


def test_a_card_goes_home_on_a_foundation_that_has_passed_a_shortfall():
    """This deal's relaxed wins all need that, and a formula that missed it called the deal lost."""
    assert satisfiable(write_formula(relax(Game(20017).state)).cnf)


def test_the_order_is_read_back_from_a_model():
    game = relax(Game(20001, "mini").state)
    formula = write_formula(game)
    with solver_for(formula.cnf) as solver:
        assert solver.solve()
        order = formula.order_in(np.array([0, *solver.get_model()]) > 0)
        assert solver.solve(formula.literals_of(order))
    for top, end in zip(game.starts, game.starts[1:], strict=False):
        assert [card for card in order if top <= card < end] == list(range(top, end))


@pytest.mark.parametrize("name", SHIPPED_MAPS)
def test_the_lines_of_the_maps_satisfy_their_formulas(name):
    """A sample. `ft-gym map verify --formulas` checks them all."""
    every = 100 if name == "mini" else 300
    won = [entry for entry in read_map(shipped_map(name)).entries if entry.verdict == "won"]
    for entry in won[:: max(every // SCALE, 1)]:
        assert satisfies_formula(Game(entry.deal, name).state, codes(entry.moves.split())), entry


def test_the_reference_lines_satisfy_their_formulas(reference):
    for row in reference("winnable.jsonl")[:: max(20 // SCALE**2, 1) * 2 - 1]:
        assert satisfies_formula(Game(row["deal"]).state, codes(row["moves"])), row["deal"]


def test_relaxed_verdicts_equal_the_reference(reference):
    decided = 0
    for row in reference("relaxed-verdicts.jsonl")[: 6 * SCALE]:
        game = relax(Game(row["deal"]).state)
        (search := RelaxedSearch(game, 64 << 20)).advance(80_000)
        formula = write_formula(game)
        require_bounds(bounds := Cnf(formula.cnf.variables), formula, search.bounds)
        with solver_for(bounds, formula.cnf) as solver:
            solver.conf_budget(1500 * SCALE**2)
            if (answer := solver.solve_limited()) is not None:
                assert answer == (row["relaxed"] != "lost"), row
                decided += 1
    assert decided >= 3


def has_room(deal):
    formula = write_formula(relax(Game(deal, "mini").state))
    demands = demand_room(formula.cnf, formula)
    with solver_for(formula.cnf) as solver:
        assert solver.solve()
        return solver.solve(demands.ravel().tolist())


def test_demands_for_room_refuse_some_relaxed_wins_that_cannot_be_played():
    verdicts = known_verdicts(make_rules("mini"))
    for deal in (20120, 20551, 20610):
        assert verdicts[deal] == "lost" and not has_room(deal)
    assert all(has_room(deal) for deal in range(20001, 20007) if verdicts[deal] == "won")


def one_column_too_few(monkeypatch):
    sound = Cnf.require_at_most
    monkeypatch.setattr(
        Cnf, "require_at_most", lambda cnf, left, right, limit: sound(cnf, left, right, limit - 1)
    )


def anchors_are_no_bases(monkeypatch):
    monkeypatch.setattr(formulas, "Moments", lambda out, _, *rest: Moments(out, out, *rest))


def bounds_a_draw_too_late(monkeypatch):
    def later(cnf, formula, bounds):
        soonest = (bounds.soonest + 1).clip(max=bounds.horizon + 1)
        require_bounds(cnf, formula, bounds._replace(soonest=soonest))

    monkeypatch.setattr(lines, "require_bounds", later)


@pytest.mark.parametrize(
    "fault", [one_column_too_few, anchors_are_no_bases, bounds_a_draw_too_late]
)
def test_a_broken_clause_is_caught(fault, monkeypatch):
    fault(monkeypatch)
    won = [entry for entry in read_map(shipped_map("mini")).entries if entry.verdict == "won"]
    assert not all(
        satisfies_formula(Game(entry.deal, "mini").state, codes(entry.moves.split()))
        for entry in won[:20]
    )


def test_another_solver_checks_a_loss_from_the_dimacs_file(cli, tmp_path):
    answers = {}
    for row in cli("solve", "--deals", "1-8", "--variant", "mini", "--workers", 1, "--json").rows:
        path = tmp_path / f"{row['deal']}.cnf"
        assert cli("solve", row["deal"], "--variant", "mini", "--dimacs", path).code == 0
        with Cadical195(CNF(from_file=str(path)).clauses) as solver:
            answers[row["verdict"], solver.solve()] = row["deal"]
    assert {("won", True), ("lost", False)} <= set(answers) and ("won", False) not in answers
