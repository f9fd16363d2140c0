"""Many games in arrays: the engine under the single, vector and stable-baselines3 interfaces."""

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

from ft_gym._errors import IllegalMoveError, InputError, choose, quote, unknown
from ft_gym.drawing.text import draw_text
from ft_gym.envs import stepping
from ft_gym.envs.registration import DEFAULT_STEP_LIMIT
from ft_gym.envs.stepping import ENDED, ILLEGAL, Integers
from ft_gym.envs.threads import MAX_THREADS, on_threads
from ft_gym.envs.whole_step import StepResults, new_step_results, step_share
from ft_gym.formats.deal_files import load_deals
from ft_gym.formats.starts import load_starts, playable, read_start
from ft_gym.functional.parts import Kind, Rewards, make_observation, make_reward
from ft_gym.game import resampled
from ft_gym.mdp.actions import WASTE_ACTIONS, action_count
from ft_gym.mdp.checks import illegal_action, read_actions, read_count
from ft_gym.mdp.masks import MASKS, TRAIL_SIZE, Mask
from ft_gym.mdp.observations import TOKEN_FIELDS
from ft_gym.mdp.places import new_notes
from ft_gym.mdp.rewards import BUILT_IN_REWARDS, RewardWeights
from ft_gym.rules.dealing import TWISTER_WORDS, dealt, split_number
from ft_gym.rules.deals import parse_deal, parse_deals
from ft_gym.rules.moves import MAX_MOVES
from ft_gym.rules.positions import Position
from ft_gym.rules.state import HOME_COUNT, STATE_SIZE, WASTE_SIZE, State, empty_state
from ft_gym.rules.variants import DEFAULT_VARIANT, Variant, make_rules

MAX_GAMES = 1 << 20
RENDER_MODES = ("ansi", "rgb_array", "human")
RENDER_FPS = 4
METADATA = {"render_modes": list(RENDER_MODES), "render_fps": RENDER_FPS}
NO_DEAL = 0  # what `uniform_info` shows in place of a deal number
LARGEST_INFO_DEAL = 2**63 - 1  # vector environments gather `deal` in an int64 array

# Where an episode begins: a deal number, a position, or `None` for the game's next random deal.
Start = int | Position | None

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


class Batch:
    """`size` games under the arguments of `FortyThievesEnv` and `num_threads`, which it checks.

    What a user hands in later goes through `read_start` and `read_actions`. The other methods trust
    their indices and actions.

    Attributes:
        states, ledgers, trails, masks: A row for each game, as `stepping.Games` describes.
        space: The space of one game's observation, without any mask.
        everyone: The indices of all the games.
        left_out: If some of the `starts` have no move, a sentence that says which.
    """

    def __init__(
        self,
        size: int,
        variant: str | Variant = DEFAULT_VARIANT,
        *,
        capacity: str | None = None,
        auto_home: str = "off",
        deals: Any = None,
        starts: Any = None,
        stock: str = "hidden",
        observation: Kind = "state",
        mask: str = "legal",
        reward: Kind = "cards",
        strict: bool = False,
        skip_forced: bool = False,
        mask_in_observation: bool | Sequence[str] = False,
        uniform_info: bool = False,
        max_episode_steps: int | None = DEFAULT_STEP_LIMIT,
        render_mode: str | None = None,
        num_threads: int = 1,
    ) -> None:
        size, limit = read_count(size, "num_envs", 1, MAX_GAMES), 0
        if max_episode_steps not in (None, _NO_LIMIT):
            limit = read_count(max_episode_steps, "max_episode_steps", 1, _MOST_STEPS)
        self._threads = min(read_count(num_threads, "num_threads", 1, MAX_THREADS), size)
        self.any_strict = _read_flag(strict, "strict")
        self.strict = np.full(size, self.any_strict)
        self.uniform_info = _read_flag(uniform_info, "uniform_info")
        self.keys, self.render_mode = _read_keys(mask_in_observation), read_render_mode(render_mode)
        self.rules = make_rules(variant, capacity, auto_home)
        self.cards, self.action_count = self.rules.variant.cards, action_count(self.rules.variant)
        self.mask = MASKS[choose("mask", mask, MASKS)]
        self.observer = make_observation(observation, self.rules.variant, stock)
        self._pay = make_reward(reward, self.rules.variant, stock)
        self.space, self.open_stock = self.observer.space, self.observer.open_stock
        self.observation_space: Space[Any] = self.space
        if self.keys:
            spaces = (self.space, Box(0, 1, (self.action_count,), np.int8))
            self.observation_space = Dict(list(zip(self.keys, spaces, strict=True)))
        self._read_pool(deals, starts)

        settings = [self.mask != "legal", limit, _read_flag(skip_forced, "skip_forced")]
        self.settings = np.array(settings, np.int64)
        weights = np.array(BUILT_IN_REWARDS.get(self._pay.name, RewardWeights()))
        self.states = np.tile(empty_state(self.rules), (size, 1))
        self.ledgers = np.zeros((size, stepping.LEDGER_SIZE), np.int64)
        self.trails = np.zeros((size, TRAIL_SIZE), np.uint64)
        self.masks = np.zeros((size, self.action_count), np.int8)
        self._games = stepping.Games(
            self.settings, weights, self.states, self.ledgers, self.trails, self.masks
        )
        self.everyone = np.arange(size, dtype=np.int64)
        self._moves = np.empty(MAX_MOVES, np.int16)
        self._words = np.empty(TWISTER_WORDS, np.int64)
        self.begun = self._warned = False
        self.illegal_counts = np.zeros(size, np.int64)  # in each game's episode
        self._seeded = np.zeros(size, bool)
        self.watches_circles, self._steps_watched = self.mask == "legal", 0
        self._standings = np.zeros((size, 4), np.int64)

    def _read_pool(self, deals: Any, starts: Any) -> None:
        """Note the deals or the starts to draw from, as `stepping.deal_game` takes them."""
        numbers = [] if deals is None else parse_deals(deals)
        self.pool = np.array([split_number(number) for number in numbers], np.int64).reshape(-1, 2)
        self.starts = np.zeros((0, STATE_SIZE), np.int8)
        self.left_out: str | None = None
        if found := load_starts(starts, self.rules):
            if numbers:
                raise InputError("Give deals or starts, not both.")
            found, self.left_out = playable(found, self.mask != "legal")
            labels = [split_number(deal or 0) for deal in found.deals]
            self.starts, self.pool = found.states, np.column_stack([labels, ~found.known])

    def set_strict(self, game: int, strict: object) -> None:
        """Choose whether an action outside one game's mask raises."""
        self.strict[game] = _read_flag(strict, "strict")
        self.any_strict = bool(strict or self.strict.any())

    def require_begun(self) -> None:
        """Raise `ResetNeeded` before the first reset."""
        if not self.begun:
            raise ResetNeeded("Call reset() first: no cards have been dealt.")

    def seed(self, game: int, generator: np.random.Generator) -> None:
        """Start the stream that a game's deal numbers come from."""
        self.ledgers[game, [stepping.STREAM, stepping.DEALT]] = generator.integers(2**63), 0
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

    def deal(self, games: Integers, starts: Sequence[Start] | None = None) -> None:
        """Start an episode in each of `games`, from its entry of `starts` or on its next deal."""
        self.begun, self.illegal_counts[games] = True, 0
        if starts is not None:
            for game, start in zip(games.tolist(), starts, strict=True):
                if start is not None:
                    self._place(game, start)
            games = games[[start is None for start in starts]]
        stepping.deal_games(self._games, games, self.pool, self.starts, self._moves, self._words)

    def _place(self, game: int, start: int | Position) -> None:
        ledger, state = self.ledgers[game], self.states[game]
        if not isinstance(start, Position):
            dealt(state, start)
        elif start.stock_known:
            state[:] = start.state
        else:  # the game's stream gives a seed in place of a deal
            stream, taken = ledger[[stepping.STREAM, stepping.DEALT]].tolist()
            ledger[stepping.DEALT] += 1
            state[:] = resampled(start.state, taken << 64 | stream)
        deal = start.deal if isinstance(start, Position) else start
        ledger[stepping.DEAL_LOW : stepping.DEAL_HIGH + 1] = split_number(deal or 0)
        stepping.start_game(self._games, game, self._moves)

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

    def step(self, actions: Integers) -> tuple[Rewards, Integers]:
        """Play an action in each game, or -1 to leave it out; return fresh rewards and flags."""
        before = None if self._pay.built_in else self.states.copy()
        rewards = np.empty(len(actions))
        stepping.step_games(self._games, 0, len(actions), actions, self._moves, rewards)
        self._pay_own(before, actions, rewards)
        return rewards, self.ledgers[:, stepping.FLAGS].copy()

    def step_only_game(self, action: int) -> tuple[float, int, int, int]:
        """Step a batch of one, and return its reward, flags, cards home and stock size."""
        before = None if self._pay.built_in else self.states.copy()
        results = stepping.step_only_game(action, *self._games, self._moves)
        if before is None:
            return results
        return self._pay.unchecked(before, self.states).item(), *results[1:]

    def _pay_own(self, before: State | None, actions: Integers, rewards: Rewards) -> None:
        if before is not None:
            played = actions >= 0
            rewards[played] = self._pay.unchecked(before[played], self.states[played])

    def step_and_observe(self, actions: Integers) -> tuple[Rewards, Any, Mask, StepResults]:
        """Step the games on the batch's threads; return rewards, observations, masks and endings.

        The arrays are fresh. A user's own functions are called afterwards, on this thread.

        Args:
            actions: An action for each game, or -1 to deal it again instead. The step's flags are
                left in the ledgers.
        """
        size, built_in = len(actions), self.observer.built_in
        before = None if self._pay.built_in else self.states.copy()
        rewards, masks = np.empty(size), np.empty(self.masks.shape, np.int8)
        observations = np.empty((size, self.space.shape[0] if built_in else 0), np.uint8)
        games, shared = self._games, (self.pool, self.starts, self.open_stock)
        last, outcomes = new_step_results(size)
        results = rewards, observations, masks, outcomes

        def work(share: tuple[int, int]) -> None:
            room = np.empty(MAX_MOVES, np.int16), np.empty(TWISTER_WORDS, np.int64)
            notes = new_notes(fields) if (fields := TOKEN_FIELDS.get(self.observer.name)) else None
            step_share(share, actions, games, shared, results, room, notes)

        on_threads(self._threads, size, work)
        self._pay_own(before, actions, rewards)
        return rewards, observations if built_in else self.observe(), masks, last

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

    def observe(self, states: State | None = None) -> NDArray[Any]:
        """Fresh observations of every game, or of the given rows of states."""
        return self.observer.unchecked(self.states if states is None else states)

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

    def deal_number(self, game: int) -> int | None:
        """A game's deal number; `None` if it began from a position that had none."""
        read = self.ledgers.item
        return read(game, stepping.DEAL_HIGH) << 32 | read(game, stepping.DEAL_LOW) or None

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


ARGUMENTS = tuple(inspect.signature(Batch).parameters)[1:]


def new_batch(size: int, variant: str | Variant, deals: Any = None, **arguments: Any) -> Batch:
    """The batch of a user's environment. It reads a file of deals, and tells what is left out."""
    for name in arguments:
        if name not in ARGUMENTS:
            raise unknown("environment argument", name, ARGUMENTS)
    deals = load_deals(deals) if isinstance(deals, str | os.PathLike) else deals
    batch = Batch(size, variant, deals=deals, **arguments)
    if batch.left_out:
        warnings.warn(batch.left_out, stacklevel=3)
    return batch
