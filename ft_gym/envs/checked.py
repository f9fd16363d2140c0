"""A `Batch` that checks what users hand it: the part that the three public interfaces share."""

import inspect
import os
import sys
import time
import warnings
from collections.abc import Mapping, Sequence
from typing import Any

import numpy as np
from gymnasium.error import ResetNeeded
from gymnasium.spaces import Box, Dict, Space
from gymnasium.utils import seeding
from numpy.typing import ArrayLike, NDArray

from ft_gym._errors import IllegalMoveError, InputError, quote, unknown
from ft_gym.drawing.text import draw_text
from ft_gym.envs import stepping
from ft_gym.envs.batch import Batch
from ft_gym.envs.registration import DEFAULT_STEP_LIMIT
from ft_gym.envs.stepping import ENDED, ILLEGAL, Integers
from ft_gym.envs.threads import MAX_THREADS
from ft_gym.formats.deal_files import load_deals
from ft_gym.formats.starts import read_start
from ft_gym.game import resampled
from ft_gym.mdp.actions import WASTE_ACTIONS
from ft_gym.mdp.checks import illegal_action, read_actions, read_count
from ft_gym.rules.deals import parse_deal
from ft_gym.rules.positions import Position
from ft_gym.rules.state import HOME_COUNT, WASTE_SIZE
from ft_gym.rules.variants import DEFAULT_VARIANT, Variant

MAX_GAMES = 1 << 20
RENDER_MODES = ("ansi", "rgb_array", "human")
RENDER_FPS = 4
NO_DEAL = 0  # what `uniform_info` shows in place of a deal number
LARGEST_INFO_DEAL = 2**63 - 1  # vector environments gather `deal` in an int64 array

# Where an episode begins: a deal number, a position, or `None` for the game's next random deal.
Start = int | Position | None
# The `mask_in_observation` argument: off, on, or on under two keys of the user's choice.
MaskKeys = bool | Sequence[str]

_OPTIONS = ("deal", "position")
_MOST_STEPS = 2**62
_NO_LIMIT = -1  # as `gymnasium.make` spells it
_ILLEGAL_BEFORE_WARNING = 20  # in one episode; environment checkers send fewer
_MOSTLY_ILLEGAL = (
    "Most actions of this episode are illegal and change nothing, so the agent seems to ignore the "
    "mask. It is in info['action_mask'] and action_masks(), and mask_in_observation=True puts it "
    "in the observation."
)
_STEPS_IN_CIRCLES = 128  # with no draw, and no card leaving the waste or going home
_IN_CIRCLES = (
    "The agent is moving cards between columns and back, which mask='legal' allows for ever, "
    "and so loses games that it could go on with. mask='useful' leaves those moves out."
)


def _read_flag(value: object, name: str) -> bool:
    if not isinstance(value, bool | np.bool_):
        raise InputError(f"{name} must be True or False, not {quote(value)}.")
    return bool(value)


def read_render_mode(mode: str | None) -> str | None:
    """One of `RENDER_MODES`, or `None`."""
    if mode is not None and mode not in RENDER_MODES:
        raise unknown("render mode", mode, RENDER_MODES)
    return mode


def _read_keys(keys: object) -> tuple[str, str] | None:
    if isinstance(keys, bool | np.bool_):
        return ("observation", "action_mask") if keys else None
    match keys:
        case [str(first), str(second)] if first != second:
            return first, second
    raise InputError(
        "mask_in_observation must be True, False, or two different keys for the observation and "
        f"the mask, as in ('obs', 'mask'), not {quote(keys)}."
    )


class CheckedBatch(Batch):
    """Nothing that passes these methods can take a kernel outside its arrays.

    It takes a size, the arguments of `FortyThievesEnv`, and `num_threads`.
    """

    def __init__(
        self,
        size: int,
        variant: str | Variant = DEFAULT_VARIANT,
        *,
        deals: Any = None,
        strict: bool = False,
        skip_forced: bool = False,
        mask_in_observation: MaskKeys = False,
        uniform_info: bool = False,
        max_episode_steps: int | None = DEFAULT_STEP_LIMIT,
        render_mode: str | None = None,
        num_threads: int = 1,
        **arguments: Any,
    ) -> None:
        for name in arguments:
            if name not in ARGUMENTS:
                raise unknown("environment argument", name, ARGUMENTS)
        limit = None if max_episode_steps == _NO_LIMIT else max_episode_steps
        super().__init__(
            read_count(size, "num_envs", 1, MAX_GAMES),
            variant,
            deals=load_deals(deals) if isinstance(deals, str | os.PathLike) else deals,
            max_episode_steps=(
                None if limit is None else read_count(limit, "max_episode_steps", 1, _MOST_STEPS)
            ),
            skip_forced=_read_flag(skip_forced, "skip_forced"),
            num_threads=read_count(num_threads, "num_threads", 1, MAX_THREADS),
            **arguments,
        )
        if self.left_out:
            warnings.warn(self.left_out, stacklevel=3)
        self.any_strict = _read_flag(strict, "strict")
        self.strict = np.full(len(self.states), self.any_strict)
        self.uniform_info = _read_flag(uniform_info, "uniform_info")
        self.keys, self.render_mode = _read_keys(mask_in_observation), read_render_mode(render_mode)
        self.observation_space: Space[Any] = self.space
        if self.keys:
            spaces = (self.space, Box(0, 1, (self.action_count,), np.int8))
            self.observation_space = Dict(list(zip(self.keys, spaces, strict=True)))
        self.begun = self._warned = False
        self.cards = self.rules.variant.cards
        self.illegal_counts = np.zeros(len(self.states), np.int64)  # in each game's episode
        self._seeded = np.zeros(len(self.states), bool)
        self.watches_circles, self._steps_watched = self.mask == "legal", 0
        self._standings = np.zeros((len(self.states), 4), np.int64)

    def set_strict(self, game: int, strict: object) -> None:
        """Choose whether an action outside one game's mask raises."""
        self.strict[game] = _read_flag(strict, "strict")
        self.any_strict = bool(strict or self.strict.any())

    def require_begun(self) -> None:
        """Raise `ResetNeeded` before the first reset."""
        if not self.begun:
            raise ResetNeeded("Call reset() first: no cards have been dealt.")

    def seed(self, game: int, generator: np.random.Generator) -> None:
        super().seed(game, generator)
        self._seeded[game] = True

    def seed_games(self, games: Integers, seeds: Sequence[int | None]) -> None:
        """Seed each of `games` as a single environment would be; `seeds` has one for every game."""
        for game in games.tolist():
            if seeds[game] is not None or not self._seeded[game]:
                self.seed(game, seeding.np_random(seeds[game])[0])

    def read_start(self, options: object) -> Start:
        """Check one game's `reset` options."""
        if options is None:
            return None
        if not isinstance(options, Mapping):
            raise InputError(f"The options of reset must be a dict, not {quote(options)}.")
        for key in options:
            if key not in _OPTIONS:
                raise unknown("reset option", key, _OPTIONS)
        deal, position = options.get("deal"), options.get("position")
        if position is None:
            return None if deal is None else parse_deal(deal)
        if deal is not None:
            raise InputError("Give reset a 'deal' or a 'position', not both.")
        return read_start(position, self.rules)

    def begin(self, games: Integers, starts: Sequence[Start]) -> None:
        """Start an episode in each of `games`, which are seeded, from its entry of `starts`."""
        self.begun = True
        if all(start is None for start in starts):
            self.deal(games)
            return
        for game, start in zip(games.tolist(), starts, strict=True):
            if not isinstance(start, Position):
                self.deal(self.everyone[game : game + 1], None if start is None else [start])
            elif start.stock_known:
                self.place(game, start.state, start.deal)
            else:
                self.place(game, resampled(start.state, self._next_seed(game)), start.deal)

    def _start(self, games: Integers) -> None:
        super()._start(games)
        self.illegal_counts[games] = 0

    def _next_seed(self, game: int) -> int:
        stream, taken = self.ledgers[game, [stepping.STREAM, stepping.DEALT]].tolist()
        self.ledgers[game, stepping.DEALT] += 1
        return taken << 64 | stream

    def read_actions(self, actions: ArrayLike, ignored: Integers | None = None) -> Integers:
        """A copy of `actions` for `step`, in which the `ignored` games are left out."""
        self.require_begun()
        checked = read_actions(actions, len(self.states), self.action_count, ignored=ignored)
        if self.any_strict:
            outside = self.masks[self.everyone, checked] == 0
            if len(refused := np.flatnonzero(outside & (checked >= 0) & self.strict)):
                raise self.illegal(int(refused[0]), int(checked[refused[0]]))
        return checked

    def illegal(self, game: int, action: int) -> IllegalMoveError:
        """The error that names the rule which keeps an action out of a game's mask."""
        named = game if len(self.states) > 1 else None
        return illegal_action(self.states[game], action, self.mask, named)

    def count_illegal(self, games: Integers) -> None:
        """Note an illegal action in each of `games`, and warn once if an episode is mostly such."""
        self.illegal_counts[games] += 1
        if self._warned:
            return
        counts, limit = self.illegal_counts[games], self.settings[stepping.STEP_LIMIT]
        enough = min(_ILLEGAL_BEFORE_WARNING, limit // 2 + 1) if limit else _ILLEGAL_BEFORE_WARNING
        if np.any((counts >= enough) & (2 * counts > self.ledgers[games, stepping.STEPS])):
            self._warned = True
            warnings.warn(_MOSTLY_ILLEGAL, stacklevel=3)

    def watch_circles(self) -> None:
        """Count a step, and warn once if a game passes up every kind of progress for long."""
        self._steps_watched += 1
        if self._steps_watched % _STEPS_IN_CIRCLES:
            return
        legal_steps = self.ledgers[:, stepping.STEPS] - self.illegal_counts
        now = np.column_stack([legal_steps, self.states[:, WASTE_SIZE : HOME_COUNT + 1]])
        stuck = (now - self._standings == (_STEPS_IN_CIRCLES, 0, 0, 0)).all(1)
        self._standings = now
        if self.masks[stuck, : WASTE_ACTIONS + 2 * self.rules.variant.columns].any():
            self.watches_circles = False
            warnings.warn(_IN_CIRCLES, stacklevel=3)

    def present(self, observations: NDArray[Any]) -> Any:
        """Every game's observation as in `observation_space`. `human` renders now too."""
        if self.render_mode == "human":
            self.show()
        if self.keys:
            return {self.keys[0]: observations, self.keys[1]: self.masks.copy()}
        return observations

    def separate(self, rows: NDArray[Any], games: Integers) -> list[Any]:
        """The observations `rows` of `games`, each as a single environment would return it."""
        if self.keys:
            pairs = zip(rows, self.masks[games], strict=True)
            return [dict(zip(self.keys, pair, strict=True)) for pair in pairs]
        return list(rows)

    def restart(self, games: Integers, observations: NDArray[Any]) -> list[Any]:
        """Deal `games` again, renew their rows of `observations`, and return their last ones."""
        last = self.separate(observations[games], games)
        self.deal(games)
        observations[games] = self.observe(self.states[games])
        return last

    def info(self, game: int, mask: NDArray[np.int8], flags: int = 0) -> dict[str, Any]:
        """A game's `info`, given a copy of its mask and, unless it is new, its step's flags."""
        info = {"action_mask": mask, "illegal": flags & ILLEGAL != 0}
        if flags & ENDED or self.uniform_info:
            home = self.states.item(game, HOME_COUNT)
            info.update(is_success=home == self.cards, home=home)
            info.update(self.deal_info(game) if flags & ENDED else {"deal": NO_DEAL})
        return info

    def deal_info(self, game: int) -> dict[str, Any]:
        """What `info` says of a game's deal number, once that may be told."""
        deal = self.deal_number(game)
        if deal and deal <= LARGEST_INFO_DEAL:
            return {"deal": deal}
        if self.uniform_info:
            return {"deal": NO_DEAL}
        return {"deal_text": str(deal)} if deal else {}

    def render(self, game: int) -> str | NDArray[np.uint8] | None:
        """One game's table in the batch's render mode."""
        if self.render_mode is None:
            return None
        self.require_begun()
        if self.render_mode == "rgb_array":
            from ft_gym.drawing.image import draw_image

            return np.array(draw_image(self.states[game]))
        text = draw_text(self.states[game])
        if self.render_mode == "ansi":
            return text
        print(text, flush=True)
        return None

    def show(self) -> None:
        """Print every table, as `human` does by itself, slowly enough to follow in a terminal."""
        for game in range(len(self.states)):
            self.render(game)
        if sys.stdout.isatty():
            time.sleep(1 / RENDER_FPS)


ARGUMENTS = tuple(
    name
    for name in {
        **inspect.signature(Batch).parameters,
        **inspect.signature(CheckedBatch).parameters,
    }
    if name not in ("size", "arguments")
)
