"""The exhaustive search: no pruning rule may change a verdict."""

import copy
import random
from collections import Counter

import numpy as np
import pytest

from agents.solving.maps import read_map, shipped_map
from ft_gym import Game
from ft_gym.rules.moves import apply_move
from ft_gym.rules.notation import parse_move
from ft_gym.rules.replaying import wins
from ft_gym.solver.dead_ends import is_dead_end
from ft_gym.solver.exhaustive import ExhaustiveSearch
from ft_gym.solver.exhaustive_kernels import ALL_PRUNING, PRUNING
from ft_gym.solver.solve import all_but
from tests.slow_rules import SlowGame

MEMORY = 256 << 20
# Small enough to search with no pruning at all, and tight enough that many deals are lost.
SMALL = ("ranks=4,columns=2,depth=4,build=suit", "ranks=3,columns=2,depth=5,build=alternating")


def pruning_without(names):
    return all_but(names)[1]


def prove(game, pruning=ALL_PRUNING):
    prover = ExhaustiveSearch(game.state, MEMORY, pruning)
    while not prover.finished:
        prover.advance(1 << 20)
    assert prover.verdict != "unknown"
    if prover.verdict == "won":
        assert wins(game.state, np.array(prover.line, np.int16))
    return prover


def slowly_winnable(start):
    seen, waiting = set(), [start]
    while waiting:
        game = waiting.pop()
        if game.won:
            return True
        for move in game.legal_moves():
            later = copy.deepcopy(game)
            later.play(move)
            if (key := str(later.cards())) not in seen:
                seen.add(key)
                waiting.append(later)
    return False


@pytest.mark.parametrize("variant", SMALL)
@pytest.mark.parametrize(
    ("capacity", "auto_home"), [("doubling", "off"), ("free", "off"), ("single", "aces-twos")]
)
def test_pruned_and_unpruned_search_agree(variant, capacity, auto_home):
    verdicts = Counter()
    for deal in range(1, 1001):
        game = Game(deal, variant, capacity=capacity, auto_home=auto_home)
        verdict = prove(game, 0).verdict
        assert prove(game).verdict == verdict, deal
        verdicts[verdict] += 1
    assert min(verdicts["won"], verdicts["lost"]) >= 50


@pytest.mark.parametrize("variant", SMALL)
def test_each_rule_can_be_left_out_and_is_sound_alone(variant):
    all_but_one = [pruning_without([rule]) for rule in PRUNING]
    choices = [0, *all_but_one, *(ALL_PRUNING & ~bits for bits in all_but_one)]
    for deal in range(1001, 1301):
        game = Game(deal, variant)
        assert len({prove(game, bits).verdict for bits in choices}) == 1, deal


@pytest.mark.parametrize("rule", PRUNING)
def test_each_rule_saves_work_on_lost_deals(rule):
    games = [Game(deal, "ranks=5,columns=4,depth=6,build=suit") for deal in range(1, 61)]
    lost = [game for game in games if prove(game).verdict == "lost"]
    with_it, without = (
        sum(prove(game, bits).positions for game in lost)
        for bits in (ALL_PRUNING, pruning_without([rule]))
    )
    assert with_it < without


@pytest.mark.parametrize("build", ["suit", "alternating"])
def test_verdicts_equal_those_of_the_slow_rules(build):
    variant, verdicts = f"ranks=3,columns=2,depth=7,build={build}", set()
    for deal in range(1, 16):
        verdict = "won" if slowly_winnable(SlowGame(deal, variant)) else "lost"
        assert prove(Game(deal, variant)).verdict == verdict, deal
        verdicts.add(verdict)
    assert verdicts == {"won", "lost"}


@pytest.mark.parametrize("capacity", ["doubling", "free"])
def test_a_dead_end_is_always_lost(capacity):
    generator, found = random.Random(0), 0
    for deal in range(1, 401):
        game = Game(deal, "mini", capacity=capacity)
        while (moves := game.legal_moves()) and len(game.line) < 80:
            game.play(generator.choice(moves))
            if is_dead_end(game.state):
                assert prove(game, pruning_without(["dead-ends"])).verdict == "lost", deal
                found += 1
                break
    assert found >= 100


@pytest.mark.parametrize(
    ("name", "least"), [("forty-thieves", 500), ("mini", 500), ("josephine", 250), ("limited", 250)]
)
def test_no_position_on_a_winning_line_is_a_dead_end(name, least):
    won = [entry for entry in read_map(shipped_map(name)).entries if entry.verdict == "won"]
    for entry in won:
        state = Game(entry.deal, name).state.copy()
        for move in entry.moves.split():
            assert not is_dead_end(state), entry.deal
            apply_move(state, parse_move(move))
    assert len(won) > least


def test_only_free_capacity_and_forced_twos_change_verdicts():
    changed = Counter()
    for deal in range(1, 1501):
        variant = "ranks=5,columns=3,depth=4,build=suit"
        usual = prove(Game(deal, variant)).verdict
        assert prove(Game(deal, variant, capacity="single", auto_home="safe")).verdict == usual
        for house in ({"capacity": "free"}, {"auto_home": "aces-twos"}):
            if (verdict := prove(Game(deal, variant, **house)).verdict) != usual:
                changed[*house.values(), verdict] += 1
    assert set(changed) == {("free", "won"), ("aces-twos", "lost")}


def test_a_proof_that_outgrows_its_memory_is_unknown():
    prover = ExhaustiveSearch(Game(4).state, 2 << 20)
    while not prover.finished:
        prover.advance(1 << 20)
    assert prover.verdict == "unknown"
