"""Notices that `Agent.act` is playing in an environment that its network was not made for.

An observation and a mask do not say which arguments their environment had, and three wrong ones
would cost a network many of its wins in silence. Each leaves a sign that the right value does not.
"""

from collections import Counter
from typing import Any

import numpy as np
from numpy.typing import NDArray

from agents.runs.weights import Label
from ft_gym._errors import InputError
from ft_gym._jit import kernel
from ft_gym.functional import make_observation
from ft_gym.mdp.actions import WASTE_ACTIONS
from ft_gym.mdp.features import FEATURES_VERSION, FIELDS, LENGTH, SUIT_TOKENS, WASTE_TOKENS
from ft_gym.mdp.masks import LONGEST_DETOUR
from ft_gym.mdp.places import IN_COLUMN, IN_WASTE
from ft_gym.rules.cards import FOUNDATION_COUNT, NO_CARD, SUIT_STEP
from ft_gym.rules.moves import goes_by_itself
from ft_gym.rules.state import AUTO_HOME, FOUNDATIONS, State, empty_state
from ft_gym.rules.variants import Variant

Bytes = NDArray[np.uint8]

_MOST_RETURNS = 3  # to one observation, by a game that makes no progress
_MOST_RUNS_MISSED = 8  # positions in a row in which a run could have moved, and was not offered
_MOST_REMEMBERED = 100_000
_NEXT_FOR_HIGH, _NEXT_FOR_LOW = 4, 8  # the fields of a suit's token that place a foundation's card


@kernel
def _left_out_in_features(state: State, observations: Bytes, start: int) -> bool:
    """Whether any observation shows a card that `auto_home` takes. Suits' tokens are at `start`."""
    for codes in observations:
        for suit in range(SUIT_TOKENS):
            at = start + FIELDS * suit
            state[FOUNDATIONS + 2 * suit] = codes[at + 1]
            state[FOUNDATIONS + 2 * suit + 1] = codes[at] - 1
        for pile in range(FOUNDATION_COUNT):
            suit, field = pile // 2, _NEXT_FOR_LOW if pile % 2 else _NEXT_FOR_HIGH
            card = SUIT_STEP * suit + state[FOUNDATIONS + pile] + 1
            for copy in range(2):
                place = codes[start + FIELDS * suit + field + copy]
                if place in (IN_COLUMN, IN_WASTE) and goes_by_itself(state, card, state[AUTO_HOME]):
                    return True
    return False


def _left_out_in_state(state: State, observations: Bytes, variant: Variant) -> bool:
    """The same for the `state` observation."""
    talon = variant.columns * variant.tallest
    for codes in observations:
        columns, waste, homes, unseen = np.split(
            codes, np.cumsum([talon, variant.cards, FOUNDATION_COUNT])
        )
        state[FOUNDATIONS : FOUNDATIONS + FOUNDATION_COUNT] = homes
        piles = [*columns.reshape(variant.columns, -1), waste[: variant.cards - int(unseen.sum())]]
        tops = (cards[-1] for pile in piles if len(cards := pile[pile != NO_CARD]))
        if any(goes_by_itself(state, int(card), state[AUTO_HOME]) for card in tops):
            return True
    return False


class MismatchCheck:
    """Watches the calls of one agent's `act`.

    Args:
        name: The agent's name.
        label: The label of its weights.
    """

    def __init__(self, name: str, label: Label) -> None:
        self._name, self._label = name, label
        self._variant, self._empty = label.rules.variant, empty_state(label.rules)
        observer = make_observation(label.observer, self._variant, label.stock)
        self.observation_shape = observer.space.shape
        # For each row of the last batch: its action, and its column-to-column moves in a row.
        self._last = np.zeros(0, np.int64), np.zeros(0, np.int64)
        self._visits: Counter[tuple[int, int]] = Counter()
        self._runs_missed: set[bytes] = set()

    def __call__(
        self, observations: NDArray[Any], masks: NDArray[np.bool_], actions: NDArray[np.int64]
    ) -> None:
        """Raise `InputError`, naming the argument, if a batch shows a wrong environment."""
        if self._card_left_out(observations, masks):
            raise self._error(
                f"auto_home={self._label.auto_home!r}", "it never learned to send those cards home"
            )
        if self._runs_left_out(observations, masks):
            raise self._error(f"capacity={self._label.capacity!r}", "it learned to move whole runs")
        if self._goes_in_circles(observations, actions):
            raise self._error("mask='useful'", "it is going round in circles")

    def _error(self, argument: str, sign: str) -> InputError:
        return InputError(
            f"{self._name} needs {argument}, as {sign}. Make the environment with "
            "**agent.env_kwargs, or call agent.act_batch(turns), which plays under any rules."
        )

    def _card_left_out(self, observations: NDArray[Any], masks: NDArray[np.bool_]) -> bool:
        if self._label.auto_home == "off":
            return False
        variant, state = self._variant, self._empty.copy()
        if self._label.observation == FEATURES_VERSION:
            start = FIELDS * (variant.columns * variant.depth + WASTE_TOKENS)
            return _left_out_in_features(state, np.ascontiguousarray(observations, np.uint8), start)
        if self._label.observation == "state":
            from_columns = masks[:, WASTE_ACTIONS + variant.columns :][:, : variant.columns]
            can_go_home = masks[:, WASTE_ACTIONS - 1] | from_columns.any(1)
            return _left_out_in_state(state, observations[can_go_home].astype(np.uint8), variant)
        return False  # a user's own observation cannot be read

    def _runs_left_out(self, observations: NDArray[Any], masks: NDArray[np.bool_]) -> bool:
        """With two empty columns, any capacity but `single` lets two cards move into one."""
        columns, depth = self._variant.columns, self._variant.depth
        if (
            self._label.capacity == "single"
            or masks[:, columns * (1 - self._variant.ranks) :].any()
        ):
            self._runs_missed.clear()
            return False
        if self._label.observation == FEATURES_VERSION:
            tokens = observations[:, : FIELDS * columns * depth]
            runs = tokens[:, LENGTH::FIELDS].reshape(-1, columns, depth)
            heights, has_run = runs.sum(2), runs[:, :, 0] > 1
        elif self._label.observation == "state":
            size = self._variant.tallest
            cards = observations[:, : columns * size].reshape(-1, columns, size).astype(int)
            heights = np.count_nonzero(cards, 2)
            top, base = (np.take_along_axis(cards, heights[..., None] - n, 2) for n in (1, 2))
            has_run = (base == top + 1)[..., 0] & (self._variant.build == "suit")
        else:
            return False
        missed = ((heights == 0).sum(1) > 1) & (has_run & (heights > 2)).any(1) & masks.any(1)
        self._runs_missed.update(map(np.ndarray.tobytes, observations[missed]))
        return len(self._runs_missed) > _MOST_RUNS_MISSED

    def _goes_in_circles(self, observations: NDArray[Any], actions: NDArray[np.int64]) -> bool:
        """Under the useful mask, a long detour ends, and never returns to a position."""
        before, detours = self._last
        if len(before) != len(actions):
            before = detours = np.zeros_like(actions)
        moved_on = actions != before  # a caller may ask about one position many times
        between_columns = actions >= WASTE_ACTIONS + 2 * self._variant.columns
        detours = (detours + moved_on) * between_columns
        self._last = actions.copy(), detours
        too_long = detours > LONGEST_DETOUR
        if not too_long.any() or len(self._visits) > _MOST_REMEMBERED:
            self._visits.clear()
            return False
        rows = np.flatnonzero(too_long & moved_on).tolist()
        visited = [(row, hash(observations[row].tobytes())) for row in rows]
        self._visits.update(visited)
        return any(self._visits[key] > _MOST_RETURNS for key in visited)
