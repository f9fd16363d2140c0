"""A `Batch` that checks what users hand it: the part that the three public interfaces share."""

import inspect
import numbers
import os
from collections.abc import Mapping, Sequence
from typing import Any

import numpy as np
from gymnasium.error import ResetNeeded
from gymnasium.utils import seeding
from numpy.typing import ArrayLike, NDArray

from ft_gym._errors import IllegalMoveError, InputError, quote, unknown
from ft_gym.envs import stepping
from ft_gym.envs.batch import Batch
from ft_gym.envs.stepping import Integers
from ft_gym.formats.deal_files import load_deals
from ft_gym.game import resampled
from ft_gym.mdp import actions as numbering
from ft_gym.rules import moves as rules
from ft_gym.rules.deals import parse_deal
from ft_gym.rules.notation import check_move, move_name, parse_move, refusal
from ft_gym.rules.positions import Position, read_position, write_position
from ft_gym.rules.state import HOME_COUNT, RANKS
from ft_gym.rules.variants import DEFAULT_VARIANT, Variant, parse_variant

MAX_GAMES = 1 << 20
DEFAULT_STEP_LIMIT = 1000
RENDER_MODES = ("ansi", "rgb_array")
RENDER_FPS = 4
ENDED = stepping.TERMINATED | stepping.TRUNCATED

# Where an episode begins: a deal number, a position, or `None` for the game's next random deal.
Start = int | Position | None

_OPTIONS = ("deal", "position")
_MOST_STEPS = 2**62


def _count(value: object, what: str, lowest: int, highest: int) -> int:
    if isinstance(value, numbers.Integral) and not isinstance(value, bool):
        number = int(value)
        if lowest <= number <= highest:
            return number
    raise InputError(
        f"{what} must be a whole number from {lowest} to {highest:,}, not {quote(value)}."
    )


def _shape(variant: Variant) -> tuple[int, int, int, str]:
    return variant.ranks, variant.columns, variant.depth, variant.build


class CheckedBatch(Batch):
    """Nothing that passes these methods can take a kernel outside its arrays."""

    def __init__(
        self,
        size: int,
        variant: str | Variant = DEFAULT_VARIANT,
        *,
        deals: Any = None,
        strict: bool = False,
        max_episode_steps: int | None = DEFAULT_STEP_LIMIT,
        render_mode: str | None = None,
        **arguments: Any,
    ) -> None:
        known = [*inspect.signature(Batch).parameters, "strict", "render_mode"]
        for name in arguments:
            if name not in known:
                raise unknown("environment argument", name, known[1:])
        if not isinstance(strict, bool | np.bool_):
            raise InputError(f"strict must be True or False, not {quote(strict)}.")
        if render_mode is not None and render_mode not in RENDER_MODES:
            raise unknown("render mode", render_mode, RENDER_MODES)
        # -1 is how `gymnasium.make` spells no limit.
        unlimited = max_episode_steps in (None, -1)
        limit = 0 if unlimited else _count(max_episode_steps, "max_episode_steps", 1, _MOST_STEPS)
        super().__init__(
            _count(size, "num_envs", 1, MAX_GAMES),
            variant,
            deals=load_deals(deals) if isinstance(deals, str | os.PathLike) else deals,
            max_episode_steps=limit,
            **arguments,
        )
        self.strict, self.render_mode = bool(strict), render_mode
        self.begun = False
        self._seeded = np.zeros(len(self.states), bool)

    def require_begun(self) -> None:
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
        return self._read_position(position)

    def _read_position(self, position: object) -> Position:
        ours = self.rules.variant
        named = position.get("variant") if isinstance(position, Mapping) else None
        if named is not None and _shape(parse_variant(named)) != _shape(ours):
            raise InputError(
                f"The position is of {parse_variant(named).name}, "
                f"but this environment plays {ours.name}."
            )
        return read_position(
            position, variant=ours, capacity=self.rules.capacity, auto_home=self.rules.auto_home
        )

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

    def _next_seed(self, game: int) -> int:
        stream, taken = self.ledgers[game, [stepping.STREAM, stepping.DEALT]].tolist()
        self.ledgers[game, stepping.DEALT] += 1
        return taken << 64 | stream

    def read_action(self, action: object) -> int:
        """An action in range, from an integer of any kind."""
        if isinstance(action, np.ndarray) and action.size == 1:
            action = action.item()
        return _count(action, "An action", 0, self.action_count - 1)

    def read_actions(self, actions: ArrayLike, ignored: Integers | None = None) -> Integers:
        """A copy of `actions` for `step`, in which the `ignored` games are left out."""
        self.require_begun()
        try:
            given = np.asarray(actions)
        except ValueError:
            given = np.asarray(actions, object)
        if given.shape != self.everyone.shape or given.dtype.kind not in "iu":
            raise InputError(
                f"The actions must be {len(self.everyone)} integers, one for each game, "
                f"not {given.dtype} of shape {given.shape}."
            )
        checked = given.astype(np.int64)
        if ignored is not None:
            checked[ignored] = numbering.DRAW_ACTION
        # Seen as unsigned, a negative action is a huge one.
        if checked.view(np.uint64).max() >= self.action_count:
            self.read_action(given[checked.view(np.uint64).argmax()].item())
        if ignored is not None:
            checked[ignored] = -1
        if self.strict:
            refused = np.flatnonzero((self.masks[self.everyone, checked] == 0) & (checked >= 0))
            if len(refused):
                raise self.illegal(int(refused[0]), int(checked[refused[0]]))
        return checked

    def illegal(self, game: int, action: int) -> IllegalMoveError:
        """The error that names the rule which keeps an action out of a game's mask."""
        state = self.states[game]
        what = f"Action {action}"
        if move := numbering.move_of(state, action):
            what += f" ({move_name(move)})"
            reason = refusal(state, move) or f"the {self.mask} mask leaves it out"
        else:
            reason = "it moves a run to an empty column, and there is none"
        where = f" in game {game}" if len(self.states) > 1 else ""
        return IllegalMoveError(f"{what} is illegal{where}: {reason}.")

    def action_of(self, game: int, move: str) -> int:
        """A move's action. An illegal move raises if it has none, or if that plays another move."""
        self.require_begun()
        state, code = self.states[game], parse_move(move)
        broken = rules.broken_rule(state, code)
        if (
            broken == rules.NO_SUCH_COLUMN
            or rules.source_of(code) == rules.target_of(code)
            or rules.count_of(code) > state[RANKS]
        ):
            check_move(state, code)
        action = numbering.action_of(state, code)
        played = numbering.move_of(state, action)
        if played != code and rules.broken_rule(state, played) == rules.LEGAL:
            check_move(state, code)
        return int(action)

    def move_of(self, game: int, action: object) -> str:
        """What an action would play now, in notation."""
        self.require_begun()
        number = self.read_action(action)
        if move := numbering.move_of(self.states[game], number):
            return move_name(move)
        raise self.illegal(game, number)

    def position(self, game: int) -> dict[str, Any]:
        """A game's position, with the stock's order only if that is open."""
        self.require_begun()
        return write_position(self.rules, self.states[game], self.open_stock)

    def outcome(self, game: int) -> dict[str, Any]:
        """What the last `info` of an episode adds."""
        home = int(self.states[game, HOME_COUNT])
        outcome = {"is_success": home == self.rules.variant.cards, "home": home}
        if deal := self.deal_number(game):
            outcome["deal"] = deal
        return outcome

    def render(self, game: int) -> str | NDArray[np.uint8] | None:
        if self.render_mode is None:
            return None
        self.require_begun()
        if self.render_mode == "ansi":
            from ft_gym.drawing.text import draw_text

            return draw_text(self.states[game])
        from ft_gym.drawing.image import draw_image

        return np.array(draw_image(self.states[game]))
