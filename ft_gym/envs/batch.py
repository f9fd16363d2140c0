"""Many games in arrays: the engine under the single, vector and stable-baselines3 interfaces."""

from collections.abc import Sequence
from typing import Any

import numpy as np
from numpy.typing import NDArray

from ft_gym._errors import InputError, choose
from ft_gym.envs import stepping
from ft_gym.envs.claims import new_claims
from ft_gym.envs.infos import StepResults, new_step_results
from ft_gym.envs.stepping import Integers
from ft_gym.envs.threads import on_threads
from ft_gym.envs.whole_step import step_claimed_games
from ft_gym.formats.starts import load_starts, playable
from ft_gym.functional.parts import Kind, make_observation, make_reward
from ft_gym.mdp.actions import action_count
from ft_gym.mdp.masks import MASKS, TRAIL_SIZE, Mask
from ft_gym.mdp.observations import BUILT_IN_OBSERVATIONS, STOCKS
from ft_gym.mdp.rewards import BUILT_IN_REWARDS, RewardWeights
from ft_gym.rules.dealing import TWISTER_WORDS, split_number
from ft_gym.rules.deals import parse_deals
from ft_gym.rules.moves import MAX_MOVES
from ft_gym.rules.state import STATE_SIZE, State, empty_state
from ft_gym.rules.variants import DEFAULT_VARIANT, Variant, make_rules


class Batch:
    """`size` games under one set of arguments. Its methods trust their indices and actions.

    The arguments are those of `FortyThievesVectorEnv`, but by default there is no step limit.

    Attributes:
        states: A row for each game, laid out as `ft_gym.rules.state` describes.
        ledgers: Each game's counters, which `ft_gym.envs.stepping` lists.
        trails: Each game's recent history, for the `useful` mask.
        masks: Each game's present mask, int8.
        space: The space of one game's observation.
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
        max_episode_steps: int | None = None,
        skip_forced: bool = False,
        num_threads: int = 1,
    ) -> None:
        self.rules = make_rules(variant, capacity, auto_home)
        self.open_stock = choose("stock", stock, STOCKS) == "open"
        self.mask = MASKS[choose("mask", mask, MASKS)]
        self.observer = make_observation(observation, self.rules.variant, stock)
        self._pay = make_reward(reward, self.rules.variant, stock)
        self.observation, self.reward = self.observer.name, self._pay.name
        self.space = self.observer.space
        # The step kernel pays a built-in reward as it goes, which spares a copy of the states.
        self._weights = np.array(BUILT_IN_REWARDS.get(self.reward, RewardWeights()))
        self.action_count = action_count(self.rules.variant)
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
        self.settings = np.array(
            [self.mask != "legal", max_episode_steps or 0, skip_forced],
            np.int64,
        )
        self.states = np.tile(empty_state(self.rules), (size, 1))
        self.ledgers = np.zeros((size, stepping.LEDGER_SIZE), np.int64)
        self.trails = np.zeros((size, TRAIL_SIZE), np.uint64)
        self.masks = np.zeros((size, self.action_count), np.int8)
        self.everyone = np.arange(size, dtype=np.int64)
        self._moves = np.empty(MAX_MOVES, np.int16)
        self._words = np.empty(TWISTER_WORDS, np.int64)
        self._threads = min(num_threads, size)

    def seed(self, game: int, generator: np.random.Generator) -> None:
        """Start the stream that a game's deal numbers come from."""
        self.ledgers[game, [stepping.STREAM, stepping.DEALT]] = generator.integers(2**63), 0

    def deal(self, games: Integers, numbers: Sequence[int] | None = None) -> None:
        """Start `games` on checked deal numbers, or on the next ones of their streams."""
        if numbers is None:
            arrays = self.ledgers, self.pool, self.starts, self.states
            stepping.deal_next_games(games, *arrays, self._words)
        else:
            parts = [split_number(number) for number in numbers]
            self.ledgers[games, stepping.DEAL_LOW : stepping.DEAL_HIGH + 1] = parts
            stepping.deal_games(games, self.ledgers, self.states, self._words)
        self._start(games)

    def place(self, game: int, state: State, deal: int | None) -> None:
        """Start a game from a state that has this batch's rules."""
        self.states[game] = state
        self.ledgers[game, stepping.DEAL_LOW : stepping.DEAL_HIGH + 1] = split_number(deal or 0)
        self._start(self.everyone[game : game + 1])

    def _start(self, games: Integers) -> None:
        stepping.start_games(
            games, self.settings, self.states, self.ledgers, self.trails, self.masks, self._moves
        )

    def step(self, actions: Integers) -> tuple[NDArray[np.float64], Integers]:
        """Play an action in each game, or -1 to leave it out; return fresh rewards and flags."""
        before = None if self._pay.built_in else self.states.copy()
        rewards = np.empty(len(actions))
        games = self.states, self.ledgers, self.trails, self.masks
        stepping.step_games(actions, self.settings, self._weights, *games, self._moves, rewards)
        if before is not None:
            self._pay_own(before, actions, rewards)
        return rewards, self.ledgers[:, stepping.FLAGS].copy()

    def step_only_game(self, action: int) -> tuple[float, int, int, int]:
        """Step a batch of one, and return its reward, flags, cards home and stock size."""
        before = None if self._pay.built_in else self.states.copy()
        results = stepping.step_only_game(
            action,
            self.settings,
            self._weights,
            self.states,
            self.ledgers,
            self.trails,
            self.masks,
            self._moves,
        )
        if before is None:
            return results
        return self._pay.unchecked(before, self.states).item(), *results[1:]

    def _pay_own(self, before: State, actions: Integers, rewards: NDArray[np.float64]) -> None:
        played = actions >= 0
        rewards[played] = self._pay.unchecked(before[played], self.states[played])

    def step_and_observe(
        self, actions: Integers
    ) -> tuple[NDArray[np.float64], NDArray[Any], Mask, StepResults]:
        """Step the games on the batch's threads; return rewards, observations, masks and endings.

        The arrays are fresh. A user's own functions are called afterwards, on this thread.

        Args:
            actions: An action for each game, or -1 to deal it again instead. The step's flags are
                left in the ledgers.
        """
        size, encoding = len(actions), BUILT_IN_OBSERVATIONS.get(self.observation)
        before = None if self._pay.built_in else self.states.copy()
        rewards, masks = np.empty(size), np.empty(self.masks.shape, np.int8)
        observations = np.empty((size, self.space.shape[0] if encoding else 0), np.uint8)
        shared = self.settings, self._weights, self.pool, self.starts, self.open_stock
        games = self.states, self.ledgers, self.trails, self.masks
        last, outcomes = new_step_results(size)
        claims, results = new_claims(size, self._threads), (rewards, observations, masks, outcomes)

        def work(thread: int) -> None:
            room = np.empty(MAX_MOVES, np.int16), np.empty(TWISTER_WORDS, np.int64)
            notes = encoding.new_notes() if encoding else None
            step_claimed_games(claims, thread, actions, shared, games, results, room, notes)

        on_threads(self._threads, work)
        if before is not None:
            self._pay_own(before, actions, rewards)
        return rewards, observations if encoding else self.observe(), masks, last

    def observe(self, states: State | None = None) -> NDArray[Any]:
        """Fresh observations of every game, or of the given rows of states."""
        return self.observer.unchecked(self.states if states is None else states)

    def deal_number(self, game: int) -> int | None:
        """A game's deal number; `None` if it began from a position that had none."""
        read = self.ledgers.item
        return read(game, stepping.DEAL_HIGH) << 32 | read(game, stepping.DEAL_LOW) or None
