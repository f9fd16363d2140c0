"""Turns a planner's rating of a position into its true chance of winning.

The value network learns from games that search little and never look past the draw, and its value
gives some credit for a narrow loss. So a chance is a logistic function of a little *evidence*,
whose weights are fitted to games that the planner has really played.
"""

import math
from collections.abc import Sequence

import numpy as np
from numpy.typing import NDArray

from ft_gym._jit import inlined, kernel
from ft_gym.rules.cards import FOUNDATION_COUNT
from ft_gym.rules.facts import CERTAIN
from ft_gym.rules.state import COLUMNS, DEPTH, RANKS, STOCK_SIZE, State
from ft_gym.search.tree import sigmoid

Calibration = NDArray[np.float64]

UNCALIBRATED = (0.0, 1.0, 1.0, 0.0, 0.0)
"""The weights that take the network at its word."""
EVIDENCE_SIZE = len(UNCALIBRATED)

_LEAST_RATING = 1e-4
_PRIOR_GAMES = 0.5  # how many games' worth of evidence pulls each weight toward `UNCALIBRATED`
_NEWTON_STEPS, _LONGEST_STEP = 30, 0.5


@inlined
def _log_odds(chance: float) -> float:
    chance = min(max(chance, _LEAST_RATING), 1 - _LEAST_RATING)
    return math.log(chance / (1 - chance))


@kernel
def write_evidence(state: State, value: float, chance: float, out: Calibration) -> None:
    """Write the evidence on a position to draw from, given what `rate_position` says of it.

    It is a constant; the value in log odds; what the network's own chance adds to that; the share
    of the stock that is left, and so of the game that better play can still improve; and that share
    times the value.
    """
    dealt = FOUNDATION_COUNT * int(state[RANKS]) - int(state[COLUMNS]) * int(state[DEPTH])
    out[0], out[1], out[2] = 1.0, _log_odds(value), _log_odds(chance) - _log_odds(value)
    out[3] = min(state[STOCK_SIZE] / dealt, 1.0)
    out[4] = out[3] * out[1]


@inlined
def in_parts(chance: float) -> int:
    """A chance in parts of `CERTAIN`. It is never 0 or certain, which are kept for proofs."""
    return min(max(int(CERTAIN * chance + 0.5), 1), CERTAIN - 1)


@kernel
def calibrated(calibration: Calibration, evidence: Calibration) -> int:
    """The chance that some evidence gives, in parts of `CERTAIN`."""
    log_odds = 0.0
    for index in range(EVIDENCE_SIZE):
        log_odds += calibration[index] * evidence[index]
    return in_parts(sigmoid(log_odds))


def fit_calibration(games: Sequence[tuple[Calibration, Calibration]]) -> tuple[float, ...]:
    """Logistic regression by Newton's method.

    Args:
        games: For each game, the evidence at each of its plans, and an unbiased estimate of the
            chance there, such as whether the game was won.
    """
    evidence, results = (np.concatenate(part) for part in zip(*games, strict=True))
    weights, pull = np.array(UNCALIBRATED), _PRIOR_GAMES * max(len(results), 1) / len(games)
    for _ in range(_NEWTON_STEPS):
        chances = 0.5 + np.tanh(evidence @ weights / 2) / 2
        slope = evidence.T @ (results - chances) + pull * (UNCALIBRATED - weights)
        curvature = (evidence.T * (chances * (1 - chances))) @ evidence
        step = np.linalg.solve(curvature + pull * np.eye(EVIDENCE_SIZE), slope)
        weights += step / max(np.abs(step).max() / _LONGEST_STEP, 1)
    return tuple(weights.round(4).tolist())
