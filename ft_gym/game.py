"""`Game`: one game behind a small checked interface, in move notation or in integer actions."""

import itertools
import operator
from collections.abc import Iterable, Iterator, Mapping
from typing import Any, NamedTuple, Self

import numpy as np
from numpy.typing import NDArray

from ft_gym._errors import InputError, choose
from ft_gym.drawing.text import draw_text
from ft_gym.functional.parts import Kind, make_observation, reused
from ft_gym.functional.states import States, arrays_of, as_states
from ft_gym.mdp.actions import action_count
from ft_gym.mdp.checks import action_for_move, move_for_action, read_action
from ft_gym.mdp.masks import MASKS, TRAIL_SIZE, Trail, fill_mask
from ft_gym.mdp.transitions import apply_with_trail
from ft_gym.rules.dealing import dealt
from ft_gym.rules.deals import deal_label, parse_deal
from ft_gym.rules.hashing import visible_hash
from ft_gym.rules.moves import (
    DRAW,
    MAX_MOVES,
    NO_MOVE,
    apply_move,
    is_progress,
    list_moves,
    longest_run,
)
from ft_gym.rules.notation import move_name, parse_move
from ft_gym.rules.positions import Position, read_position, write_position
from ft_gym.rules.refusals import check_move
from ft_gym.rules.replaying import play_and_spell, replayed
from ft_gym.rules.state import (
    HOME_COUNT,
    TALON_SLOTS,
    State,
    empty_columns,
    empty_state,
    hide_stock,
    stock_cards,
)
from ft_gym.rules.variants import DEFAULT_VARIANT, Rules, Variant, make_rules
from ft_gym.rules.wording import ENGLISH


class _Played(NamedTuple):
    """A move with the automatic moves after it, and the state that they lead to."""

    moves: tuple[int, ...]
    state: State


def _settled(state: State, move: int = NO_MOVE) -> _Played:
    """Make a move, if it is one, and then the automatic ones, on a copy."""
    state, line = state.copy(), np.empty(1 + TALON_SLOTS, np.int16)  # any card may go home
    return _Played(tuple(line[: play_and_spell(state, move, line, 0)].tolist()), state)


class Game:
    """One game of Forty Thieves or a variant, with unlimited undo and redo.

    `print(game)` shows the table, and a notebook draws it. `step`, `action_mask` and `observation`
    agree with the environments, so an agent that was trained in one can search on a `Game`.

    >>> game = Game(1)
    >>> game.legal_moves()
    ['7-3', 'd']
    >>> game.play("7-3")
    ['7-3']

    Args:
        deal: A deal number from 1 to 10^20 - 1, as in PySolFC.
        variant: A variant, by name or as an object.
        capacity: How long a run may move at once: `single`, `linear`, `doubling` or `free`. By
            default it is the variant's own.
        auto_home: Which cards go home by themselves: `off`, `safe` or `aces-twos`.

    Raises:
        InputError: If an argument is not one of those.
    """

    def __init__(
        self,
        deal: int | str,
        variant: str | Variant = DEFAULT_VARIANT,
        *,
        capacity: str | None = None,
        auto_home: str = "off",
    ) -> None:
        house_rules, number = make_rules(variant, capacity, auto_home), parse_deal(deal)
        self._begin(Position(house_rules, dealt(empty_state(house_rules), number), True, number))

    @classmethod
    def from_position(
        cls,
        position: Mapping[str, Any],
        *,
        variant: str | Variant | None = None,
        capacity: str | None = None,
        auto_home: str | None = None,
    ) -> Self:
        """Start from a position.

        Args:
            position: A JSON object, such as `position` returns. Without `stock`, the game cannot
                draw until `resample_stock` has given the cards an order.
            variant: Replaces the position's own variant.
            capacity: Replaces its own capacity.
            auto_home: Replaces its own `auto_home`.

        Raises:
            InputError: If the cards could not lie that way. The message names them.
        """
        return cls.starting_at(
            read_position(position, variant=variant, capacity=capacity, auto_home=auto_home)
        )

    @classmethod
    def from_states(cls, states: States, index: int = 0) -> Self:
        """Start from one position of a batch. The game has no deal number and no move to undo.

        Args:
            states: A batch from `ft_gym.functional`.
            index: Which of its positions to take.
        """
        states = as_states(states)
        (state,), (trail,), (stock_known,) = arrays_of(states[operator.index(index)])
        return cls.starting_at(Position(states.rules, state, bool(stock_known), None), trail)

    @classmethod
    def starting_at(cls, start: Position, trail: Trail | None = None) -> Self:
        """Start from a position that is trusted, and so is not checked.

        Args:
            start: What `ft_gym.rules.positions.read_position` returned.
            trail: The recent history that the `useful` mask needs, if there is any.
        """
        game = cls.__new__(cls)
        game._begin(start, trail)
        return game

    def _begin(self, start: Position, trail: Trail | None = None) -> None:
        self._start, self._first_trail = start, trail
        # States are never changed once they are here, so copies of a game can share them.
        self._played = [_settled(start.state)]
        self._undone: list[_Played] = []

    @property
    def _state(self) -> State:
        return self._played[-1].state

    @property
    def state(self) -> State:
        """A copy of the present position, as the array that `rules.state` describes."""
        return self._state.copy()

    @property
    def start(self) -> Position:
        """The position that the game began from, before any automatic move."""
        return self._start._replace(state=self._start.state.copy())

    @property
    def rules(self) -> Rules:
        """The variant and the house rules."""
        return self._start.rules

    @property
    def variant(self) -> Variant:
        """The shape of the game."""
        return self._start.rules.variant

    @property
    def capacity(self) -> str:
        """The rule for how long a run may move at once."""
        return self._start.rules.capacity

    @property
    def auto_home(self) -> str:
        """The rule for which cards go home by themselves."""
        return self._start.rules.auto_home

    @property
    def deal(self) -> int | None:
        """The deal number, or the label of the position that the game began from."""
        return self._start.deal

    @property
    def stock_known(self) -> bool:
        """False if the game began from a position that left the stock's order open."""
        return self._start.stock_known

    @property
    def home(self) -> int:
        """How many cards are on the foundations."""
        return int(self._state[HOME_COUNT])

    @property
    def won(self) -> bool:
        """Whether every card is home."""
        return self.home == self.variant.cards

    @property
    def over(self) -> bool:
        """Whether no legal move is left, as after a win."""
        return not self.legal_moves()

    @property
    def line(self) -> list[str]:
        """The moves so far, automatic ones included, which replay under `auto_home="off"`."""
        return [move_name(move) for played in self._played for move in played.moves]

    @property
    def chosen(self) -> list[int]:
        """The indices in `line` of the moves that were chosen, as opposed to automatic."""
        return list(itertools.accumulate(len(played.moves) for played in self._played[:-1]))

    def longest_run(self, *, into_empty: bool = False) -> int:
        """How many cards may move at once now.

        Args:
            into_empty: Whether they go into an empty column, which is then not spare.
        """
        spare = max(empty_columns(self._state) - into_empty, 0)
        return min(longest_run(self._state, spare), self.variant.ranks)

    def legal_moves(self) -> list[str]:
        """Every legal move, sorted as strings."""
        moves = np.empty(MAX_MOVES, np.int16)
        return sorted(map(move_name, moves[: list_moves(self._state, moves)].tolist()))

    def play(self, move: str) -> list[str]:
        """Make a move.

        Args:
            move: A move in notation, such as `d`, `w-f` or `3-7x2`.

        Returns:
            The move, and the automatic moves that followed it.

        Raises:
            IllegalMoveError: If the rules forbid it. The message names the rule; nothing changes.
            InputError: If it is no move, or draws from a stock whose order is unknown.
        """
        code = parse_move(move)
        check_move(self._state, code)
        if code == DRAW and not self.stock_known:
            raise ENGLISH.error({"code": "unknown_stock"})
        self._played.append(_settled(self._state, code))
        self._undone = []
        return [move_name(made) for made in self._played[-1].moves]

    def play_line(self, line: Iterable[str], *, from_start: bool = False) -> None:
        """Make many moves, or none if one is illegal. Automatic moves may be spelled out.

        In a new game, a line may also begin with all the automatic moves that followed the deal,
        as `line` does. It is read that way only if it is no line from the present position.

        Args:
            line: The moves, as a list or as one text with spaces or commas between them.
            from_start: Whether it is the record of a whole game, so that those first moves are the
                automatic ones wherever they can be.

        Raises:
            IllegalMoveError: If the rules forbid a move. The message gives its number.
        """
        moves = line.replace(",", " ").split() if isinstance(line, str) else list(line)
        codes, is_new = [], len(self._played) == 1
        for number, move in enumerate(moves, 1):
            try:
                codes.append(parse_move(move))
            except InputError as error:
                raise type(error)(f"Move {number}: {error}") from None
        start = self._start.state if is_new else self._state
        made = replayed(start, codes, self.stock_known, from_start)[1].tolist()
        kept = len(self._played[0].moves) if is_new else 0
        while kept < len(made):  # each chosen move is kept with its state, for `undo`
            self._played.append(_settled(self._state, made[kept]))
            kept, self._undone = kept + len(self._played[-1].moves), []

    def step(self, action: int) -> list[str]:
        """Play an action, numbered as in the environments.

        Returns:
            What `play` does: the move in notation, and the automatic moves that followed.

        Raises:
            IllegalMoveError: If the action is outside the `legal` mask. Nothing changes.
            InputError: If it is out of range, or draws from a stock whose order is unknown.
        """
        return self.play(self.move_of(action))

    def action_of(self, move: str) -> int:
        """The action that plays a move now. A run into any empty column takes the leftmost."""
        return action_for_move(self._state, move)

    def move_of(self, action: int) -> str:
        """The move, legal or not, that an action stands for now."""
        return move_for_action(self._state, read_action(action, action_count(self.variant)))

    def action_mask(self, kind: str = "legal") -> NDArray[np.bool_]:
        """The mask that an environment would give after the same moves: a boolean for each action.

        Args:
            kind: `legal`, or `useful`, which leaves out the moves that go round in circles.
        """
        useful = MASKS[choose("mask", kind, MASKS)] != "legal"
        mask = np.empty(action_count(self.variant), np.int8)
        trail = self._trail() if useful else np.zeros(TRAIL_SIZE, np.uint64)
        fill_mask(self._state, trail, useful, np.empty(MAX_MOVES, np.int16), mask)
        return mask.view(bool)

    def _trail(self) -> Trail:
        """The positions left since the last progress. Only the `useful` mask pays for them."""
        played, first = self._played, len(self._played) - 1
        while first and not any(map(is_progress, played[first].moves)):
            first -= 1
        if first or played[0].moves or self._first_trail is None:
            trail = np.zeros(TRAIL_SIZE, np.uint64)
        else:
            trail = self._first_trail.copy()
        for before, after in itertools.pairwise(played[first : first + TRAIL_SIZE]):
            apply_with_trail(before.state.copy(), trail, after.moves[0], True)
        return trail

    def observation(self, kind: Kind = "state", stock: str = "hidden") -> NDArray[Any]:
        """The observation that an environment would give of this position.

        Args:
            kind: `state`, `features`, or a function of your own, as an environment takes it.
            stock: `hidden`, or `open` to show the order of the stock too.

        Raises:
            InputError: If the stock is to be open but its order is unknown.
        """
        observe = reused(make_observation, kind, self._start.rules.variant, stock)
        if observe.open_stock and not self.stock_known:
            raise ENGLISH.error({"code": "unknown_stock"})
        return observe.unchecked(self._state[None])[0]

    def key(self) -> int:
        """A 64-bit hash of the position, for transposition tables.

        It covers the rules and all that a player sees, but not the order of the stock or the moves
        that led here. Keys are the same in every process, and may change between releases.
        """
        return int(visible_hash(self._state))

    def to_states(self) -> States:
        """The position as a batch of one, for `ft_gym.functional`."""
        return States.unchecked(self.rules, self.state[None], self._trail()[None], self.stock_known)

    def undo(self) -> bool:
        """Take back the last move and its automatic moves. False if there is none."""
        if len(self._played) == 1:
            return False
        self._undone.append(self._played.pop())
        return True

    def redo(self) -> bool:
        """Make the last undone move again. False if there is none."""
        if not self._undone:
            return False
        self._played.append(self._undone.pop())
        return True

    def copy(self) -> Self:
        """An independent game with the same past and future."""
        game = type(self).__new__(type(self))
        game._start, game._first_trail = self._start, self._first_trail
        game._played, game._undone = self._played[:], self._undone[:]
        return game

    __copy__ = copy

    def resample_stock(self, seed: int | None = None) -> Self:
        """A game from this position with the unseen cards shuffled.

        It has no move to undo and no deal number, but its `useful` mask is this game's.

        Args:
            seed: With the set of unseen cards, it decides the order. The true order plays no part.
        """
        start = Position(self.rules, resampled(self._state, seed), True, None)
        return self.starting_at(start, self._trail())

    def position(self, *, stock: bool = True) -> dict[str, Any]:
        """The position as a JSON object.

        Args:
            stock: False leaves out what a player cannot see: the stock's order and the deal number.
        """
        position = write_position(self._start.rules, self._state, stock and self.stock_known)
        if stock and self.deal is not None:
            position["deal"] = deal_label(self.deal)
        return position

    def history(self) -> Iterator[tuple[int, State]]:
        """The first state, and then each move, automatic ones included, with the state after it."""
        state = self._start.state
        yield NO_MOVE, state
        for move in (move for played in self._played for move in played.moves):
            state = state.copy()
            apply_move(state, move)
            yield move, state

    def __repr__(self) -> str:
        return f"<Game {self.variant.name}, deal {self.deal}, {self.home} home>"

    def __str__(self) -> str:
        """The table as text, under any rule that is not the default. It reads back as a position.

        It leaves out the order of the stock.
        """
        settings = (
            ("variant", self.variant.name, DEFAULT_VARIANT),
            ("capacity", self.capacity, self.variant.capacity),
            ("auto_home", self.auto_home, "off"),
        )
        lines = [f"{key}: {value}" for key, value, default in settings if value != default]
        return "\n".join([*lines, draw_text(self._state).rstrip()])

    def _repr_png_(self) -> bytes:
        """The table as a picture, which is what a notebook shows."""
        from ft_gym.drawing.image import draw_png

        return draw_png(self._state, f"Deal {self.deal}" if self.deal else "")


def resampled(state: State, seed: int | None) -> State:
    """A copy of `state` whose stock is in a random order that owes nothing to the true one."""
    state = state.copy()
    hide_stock(state)
    np.random.default_rng(seed).shuffle(stock_cards(state))
    return state
