"""`load` and `Agent`: any agent as an object to call from Python."""

import functools
import threading
import weakref
from collections.abc import Sequence
from dataclasses import replace
from typing import TYPE_CHECKING, Any

import numpy as np
from numpy.typing import ArrayLike, NDArray

from agents.planner.candidates import MAX_CANDIDATES, Candidates, find_candidates
from agents.planner.following import read_recent, since_progress
from agents.players.mismatch import MismatchCheck
from agents.players.playing import follow
from agents.players.protocol import PlayerError, Turns, new_ids
from agents.players.registry import AgentSpec, load_player, resolve, whoever_plays
from agents.players.searching import SearchingPlayer
from agents.players.turns import Turn, gather
from agents.runs.weights import Weights
from ft_gym._errors import InputError, quote
from ft_gym.formats.records import MAX_GAME_MOVES
from ft_gym.functional import States, mask
from ft_gym.functional.states import arrays_of, as_states, require_known_stock, sorted_stocks
from ft_gym.game import Game
from ft_gym.mdp.actions import DRAW_ACTION, action_count
from ft_gym.mdp.masks import TRAIL_SIZE
from ft_gym.rules.moves import NO_MOVE, Moves, apply_move, automatic_move
from ft_gym.rules.notation import move_name, parse_move
from ft_gym.rules.refusals import refusal
from ft_gym.rules.state import State
from ft_gym.rules.variants import Rules, Variant, make_rules

if TYPE_CHECKING:
    from agents.networks import Network

_PLANNED_POSITIONS = 20_000  # how many positions of its latest plans an agent remembers
_game_ids = weakref.WeakKeyDictionary[Game, NDArray[np.int64]]()


class NoNetworkError(InputError, AttributeError):
    """An agent that has no move network was asked for one. `hasattr` says no to it."""


class Agent:
    """An agent that is ready to play. `load` makes one.

    Every agent has `move` and `act_batch`. One with a move network, such as `ppo`, `dqn` or a run
    of theirs, also has `act` and `network`, one that searches has `candidates`, and a
    planner has `rate` and `rate_batch`. It can be passed wherever an
    agent is named.

    Attributes:
        name: The name of whoever plays, which tables show.
        sees_stock: Whether it uses the order of the stock, which no fair agent does.
        teacher: The agent that it learned from, if it did not learn from reward alone.
        note: Says so if it stands in for the agent that was asked for.
    """

    def __init__(self, spec: AgentSpec, rules: Rules) -> None:
        spec = whoever_plays(spec, rules)
        load_player(spec, rules)
        self.spec, self._rules = spec, rules
        self.name, self.sees_stock, self.teacher = spec.name, spec.sees_stock, spec.teacher
        self.note = spec.note
        self._weights = spec.weights_for(rules)
        self._plans = _Plans()

    def __reduce__(self) -> tuple[Any, ...]:
        return type(self), (self.spec, self._rules)

    def __repr__(self) -> str:
        return f"<Agent {self.name} for {self._rules.variant.name}>"

    @property
    def env_kwargs(self) -> dict[str, Any]:
        """The arguments of the environment that this agent was made for, for `gymnasium.make`."""
        rules, stock = self._rules, "open" if self.sees_stock else "hidden"
        kwargs: dict[str, Any] = {
            "variant": rules.variant.name,
            "capacity": rules.capacity,
            "auto_home": rules.auto_home,
            "stock": stock,
        }
        if self._weights is not None:
            # A move network needs the actions that it learned, so it keeps its own capacity.
            searches = self._weights.label.player == "search"
            capacity = {"capacity": rules.capacity} if searches else {}
            kwargs = self._weights.label.env_kwargs | capacity
        # Without the useful mask, an agent that rolls no dice could go round in circles.
        return kwargs | {"mask": "useful-1"}

    def _move_network_weights(self) -> Weights:
        if self._weights is None or self._weights.label.player != "network":
            raise NoNetworkError(f"{self.name} has no move network; call move(game) instead.")
        return self._weights

    @functools.cached_property
    def network(self) -> "Network":
        """The move network as a torch module, in float32 and in evaluation mode.

        `network(observations, masks)` returns logits `[B, actions]` and values `[B]`. It is a copy
        to inspect or to train on, so changing it does not change how this agent plays.
        """
        from agents.players.network import load_network

        return load_network(self._move_network_weights(), self.name)

    @functools.cached_property
    def _check_environment(self) -> MismatchCheck:
        return MismatchCheck(self.name, self._move_network_weights().label)

    def act(self, observation: ArrayLike, action_mask: ArrayLike) -> Any:
        """The allowed action with the highest logit, as evaluation would choose it.

        Args:
            observation: One observation of the environment that `env_kwargs` describes, or a
                batch `[B, ...]` of them.
            action_mask: Its mask `[actions]`, or a batch `[B, actions]`.

        Returns:
            An `int`, or an int64 array `[B]`. A game that has ended, whose mask is empty, gets
            action 0.

        Raises:
            InputError: The agent has no move network, or what it is shown cannot come from that
                environment. The message names the environment's argument.
        """
        shape = self._check_environment.observation_shape
        observations, masks = np.asarray(observation), np.asarray(action_mask) != 0
        batch, count = masks.shape[:-1][:1], action_count(self._rules.variant)
        wanted = (*batch, *shape), (*batch, count)
        if (observations.shape, masks.shape) != wanted:
            raise InputError(
                f"{self.name} needs an observation of shape {wanted[0]} and a mask of shape "
                f"{wanted[1]}, not {observations.shape} and {masks.shape}; make the environment "
                "with **agent.env_kwargs, which set its variant and observation."
            )
        if not batch:
            observations, masks = observations[None], masks[None]
        allowed = np.count_nonzero(masks, axis=1)
        actions = np.where(allowed, masks.argmax(1), DRAW_ACTION)
        if len(rows := np.flatnonzero(allowed > 1)):
            player: Any = load_player(self.spec, self._rules)
            actions[rows] = player.act(observations[rows], masks[rows])
        self._check_environment(observations, masks, actions)
        return actions if batch else int(actions[0])

    def move(self, game: Game, seed: int = 0) -> str | None:
        """The move that this agent makes in a game, which is left unchanged.

        A fair agent is not shown the order of the stock. An agent that searches plans several moves
        at once, and gives the rest of a plan for as long as the game follows it.

        Args:
            game: A game under any rules that the agent plays.
            seed: The seed of any random choice, as in `evaluate`.

        Returns:
            A legal move such as `7-3`, or `None` if the game is over or the agent gives it up.
        """
        if not isinstance(game, Game):
            raise InputError(f"move takes a Game, not {quote(game)}.")
        if game.over:
            return None
        states, trails, _ = arrays_of(game.to_states())
        turns = Turns(game.rules, states, trails, seed, _game_ids.setdefault(game, new_ids(1)))
        (move,) = self._moves(turns, game.stock_known)
        if move and (reason := refusal(game.state, parse_move(move))):
            raise InputError(f"The agent {self.name} played {move}, which is illegal: {reason}.")
        return move

    def rate(self, game: Game) -> dict[str, float | None]:
        """Each useful move's chance of winning, with the best play after it, best first.

        These are the chances that a hint states. Any empty column goes by the leftmost's number.

        Returns:
            As in `{"d": 0.31, "7-3": 0.29}`. A chance is `None` in an endgame that the solver
            leaves undecided.

        Raises:
            InputError: The agent states no chances, as only the planners do.
        """
        if not isinstance(game, Game):
            raise InputError(f"rate takes a Game, not {quote(game)}.")
        states = game.to_states()
        useful, recent = mask(states, "useful")[0], read_recent(since_progress(game.line))
        rated = self._rater(game.rules).rate(sorted_stocks(arrays_of(states)[0])[0], recent, useful)
        return {game.move_of(action): chance for action, chance in rated.items()}

    def rate_batch(self, states: States) -> NDArray[np.float64]:
        """`rate` for a batch of positions, as `[B, actions]`, with NaN for a move with no rating.

        Raises:
            InputError: The agent states no chances, or does not play these rules.
        """
        states = as_states(states)
        player, masks = self._rater(states.rules), mask(states, "useful")
        ratings = np.full(masks.shape, np.nan)
        positions = sorted_stocks(arrays_of(states)[0])
        for row, state, useful in zip(ratings, positions, masks, strict=True):
            rated = player.rate(state, read_recent(()), useful)
            row[list(rated)] = np.array(list(rated.values()), float)
        return ratings

    def _rater(self, rules: Rules) -> SearchingPlayer:
        player = load_player(self.spec, rules)
        if not (isinstance(player, SearchingPlayer) and player.states_chances):
            raise InputError(f"{self.name} states no chances; a calibrated planner does.")
        return player

    def candidates(self, states: States, most: int = 16) -> Candidates:
        """The best positions that each game could draw from, for a value of your own to judge.

        They come from this agent's search of the turn, with no look past the draw. Positions that
        only rearrange each other's runs count as one. With no card left to draw, a game's one
        candidate is a win, or the best position found. A game that is over has none.

        Args:
            states: A batch of B games. A fair agent is not shown the order of their stocks.
            most: The most candidates for each game, up to 1,000.

        Raises:
            InputError: The agent does not search, or does not play these rules.
        """
        states = as_states(states)
        if not isinstance(most, int | np.integer) or not 1 <= most <= MAX_CANDIDATES:
            raise InputError(f"most must be 1 to {MAX_CANDIDATES:,}, not {quote(most)}.")
        if not isinstance(player := load_player(self.spec, states.rules), SearchingPlayer):
            raise InputError(f"{self.name} does not search; lookahead and the planners do.")
        if self.sees_stock:
            require_known_stock(states)
        games = arrays_of(states)[0] if self.sees_stock else sorted_stocks(arrays_of(states)[0])
        return find_candidates(player.planner, states.rules, games, int(most), self.sees_stock)

    def act_batch(self, turns: Sequence[Turn]) -> list[str | None]:
        """The `move` for each turn, so that an agent of your own can hand turns on to this one."""
        return self._moves(*gather(turns)) if len(turns) else []

    def _moves(self, games: Turns, stock_shown: bool) -> list[str | None]:
        if self.sees_stock and not stock_shown:
            raise InputError(f"{self.name} needs the order of the stock, which this game hides.")
        hides = stock_shown and not self.sees_stock
        states = sorted_stocks(games.states) if hides else games.states.copy()
        moves = self._plans.next_moves(states)
        if len(rows := np.flatnonzero(moves == NO_MOVE)):
            asked = replace(games, states=states).only(rows)
            try:
                lines = load_player(self.spec, games.rules).choose(asked)
            except PlayerError as error:
                raise InputError(f"The agent {self.name} {error}") from error.__cause__
            moves[rows] = lines[:, 0]
            for index in np.flatnonzero(lines[:, 1:2].any(1)):
                self._plans.add(states[rows[index]], lines[index])
        return [move_name(move) if move != NO_MOVE else None for move in moves.tolist()]


class _Plans:
    """The next move in each position that lies partway along one of an agent's latest plans.

    Searching again after each move would cost more, and two plans could undo each other for ever.
    """

    def __init__(self) -> None:
        self._next: dict[bytes, int] = {}
        self._lock = threading.Lock()

    def next_moves(self, states: State) -> Moves:
        """The planned move in each state, or `NO_MOVE`."""
        if not self._next:
            return np.full(len(states), NO_MOVE, np.int16)
        return np.array([self._next.get(state.tobytes(), NO_MOVE) for state in states], np.int16)

    def add(self, start: State, line: Moves) -> None:
        """Remember a line that begins at `start`."""
        log, state = np.zeros(1 + MAX_GAME_MOVES, np.int16), start.copy()
        follow(start.copy(), np.zeros(TRAIL_SIZE, np.uint64), line, log)
        with self._lock:
            for index, move in enumerate(log[1 : 1 + log[0]].tolist()):
                if index and automatic_move(state) == NO_MOVE:
                    self._next.pop(state.tobytes(), None)
                    self._next[state.tobytes()] = move
                apply_move(state, move)
            while len(self._next) > _PLANNED_POSITIONS:
                del self._next[next(iter(self._next))]


def load(
    agent: Any,
    *,
    variant: str | Variant | None = None,
    capacity: str | None = None,
    observation: Any = None,
) -> Agent:
    """Load any agent that the command line takes.

    >>> planner = load("planner")
    >>> planner.move(Game(1)) in Game(1).legal_moves()
    True

    Args:
        agent: A name such as `ppo` or `planner@5000`, a run folder, a weights file, a `Run`,
            `module:attribute`, or a function or object of your own.
        variant: The variant that `env_kwargs`, `act` and `network` are for. By default it is the
            one that a run was trained on, and otherwise Forty Thieves.
        capacity: The capacity, likewise.
        observation: The observation function of your own that a weights file was trained with. A
            run folder needs none, as its config names the function.

    Raises:
        InputError: There is no such agent, its files are damaged, or it does not play the variant.
    """
    spec = resolve(agent, allow_solver=True, observation=observation)
    usual = spec.default_rules
    if variant is None and capacity is None:
        return Agent(spec, usual or make_rules())
    rules = make_rules(variant or (usual and usual.variant), capacity or (usual and usual.capacity))
    return Agent(replace(spec, default_rules=rules), rules)
