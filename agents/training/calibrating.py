"""Fits a planner's calibration to games that it plays, and stores it with its weights."""

import os
from collections.abc import Callable, Iterable, Sequence
from dataclasses import replace
from functools import partial
from typing import Any

import numpy as np

from agents._jobs.pool import Pool, batches
from agents.planner.budgets import COACH
from agents.planner.calibration import EVIDENCE_SIZE, Calibration, fit_calibration
from agents.planner.chances import chance_of
from agents.planner.plans import PlanSearch, make_plan
from agents.planner.replies import Look, key_of, meet_card, rate_position
from agents.players.registry import weights_player
from agents.runs.folder import Run, read_weights, writing
from agents.runs.weights import Weights, pack_weights
from ft_gym._errors import InputError
from ft_gym._files import write_atomically
from ft_gym.rules.dealing import dealt
from ft_gym.rules.deals import DEAL_SETS, parse_deals
from ft_gym.rules.moves import DRAW, apply_move, is_progress, settle
from ft_gym.rules.state import State, empty_state, hide_stock, is_won, stock_card
from ft_gym.search.lines import LINE_SIZE

_MOST_DEALS_IN_A_RUN = 1000
_GAMES_IN_A_TASK = 25

Game = tuple[Calibration, Calibration]


def _luck(planner: PlanSearch, card: int) -> float:
    """How much better than the average card this one is for the latest aim. Its mean is 0."""
    look = Look(1, planner.budget.reply, True)
    asked = planner.evaluator, planner.budget, planner.replies, look, planner.now
    key = np.uint64(key_of(planner.now, look))
    return meet_card(*asked, key, card)[1] - rate_position(*asked)[1]


def _play(planner: PlanSearch, state: State) -> Game:
    """The evidence at each plan of a game, and its result less the luck that came after that plan.

    Taking the luck away leaves the mean as it is, and makes one game worth several.
    """
    plan = np.empty(LINE_SIZE, np.int16)
    evidence: list[Calibration] = []
    luck: list[float] = []
    while True:
        settle(state)
        hide_stock(visible := state.copy())
        outcome = make_plan(planner, visible, plan)
        if not plan[0]:
            results = is_won(state) - np.cumsum(luck[::-1])[::-1]
            return np.reshape(evidence, (-1, EVIDENCE_SIZE)), results
        stretch = plan[: 1 + next(at for at, move in enumerate(plan) if is_progress(int(move)))]
        if outcome >= 0:
            chance_of(planner, outcome)
            evidence.append(planner.evidence.copy())
            luck.append(_luck(planner, stock_card(state, 0)) if stretch[-1] == DRAW else 0.0)
        for move in stretch:
            apply_move(state, move)


def play_for_calibration(weights: Weights, budget: str | None, deals: Sequence[int]) -> list[Game]:
    """Have a planner play some deals as `fit_calibration` needs them."""
    player: Any = weights_player(weights, "the run", budget)
    rules = replace(weights.label.rules, auto_home="safe")  # it would send those cards home anyway
    return [_play(player.planner, dealt(empty_state(rules), deal)) for deal in deals]


def states_chances(run: Run) -> bool:
    """Whether a run's weights are those of a fair planner."""
    label = read_weights(run.best_weights()).label
    return label.player == "search" and label.stock == "hidden" and not run.config.agent.agent_class


def usual_deals(run: Run) -> list[int]:
    """The deals that a run calibrates on when it ends."""
    return parse_deals(run.config.validation.deals)[:_MOST_DEALS_IN_A_RUN]


def store_calibration(
    run: Run,
    deals: Sequence[int],
    spread: Callable[[Any, Any], Iterable[list[Game]]],
    budget: str | None = None,
) -> None:
    """Calibrate a run's best weights. `spread(function, tasks)` has its workers play the deals."""
    weights = read_weights(path := run.best_weights())
    play = partial(play_for_calibration, weights, budget)
    parts = spread(play, list(batches(deals, _GAMES_IN_A_TASK)))
    fitted = fit_calibration([game for part in parts for game in part])
    label = weights.label.model_copy(
        update={"coach_calibration" if budget else "calibration": list(fitted)}
    )
    with writing():
        write_atomically(path, pack_weights(Weights(label, weights.arrays)))
        run.update(calibration_deals=len(deals))


def calibrate(
    folder: str | os.PathLike[str],
    deals: Any = None,
    workers: int | None = None,
    coach: bool = False,
) -> Run:
    """Fit the chances of a planner's run again, on these deals or on its first validation deals."""
    run = Run.open(folder)
    if not states_chances(run):
        raise InputError(f"{run.folder} is no run of a fair planner, so it states no chances.")
    numbers = usual_deals(run) if deals is None else parse_deals(deals)
    if held_out := [deal for deal in numbers if deal in DEAL_SETS["test-10k"]]:
        raise InputError(f"Deal {held_out[0]} is a test deal; calibrate on validation deals.")
    with run.locked(), Pool(workers) as pool:
        store_calibration(run, numbers, pool.map, COACH if coach else None)
    return run
