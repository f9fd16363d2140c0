"""Many games in arrays: the engine under the single, vector and stable-baselines3 interfaces."""

from collections.abc import Sequence
from typing import Any

import numpy as np
from numpy.typing import NDArray

from ft_gym._errors import choose
from ft_gym.envs import stepping
from ft_gym.envs.stepping import Integers
from ft_gym.mdp.actions import action_count
from ft_gym.mdp.masks import MASKS, TRAIL_SIZE
from ft_gym.mdp.observations import (
    OBSERVATIONS,
    STOCKS,
    Observation,
    observation_space,
    observe_all,
)
from ft_gym.mdp.places import new_notes
from ft_gym.mdp.rewards import REWARD_CODES, REWARDS
from ft_gym.rules.dealing import TWISTER_WORDS, split_number
from ft_gym.rules.deals import parse_deals
from ft_gym.rules.moves import MAX_MOVES
from ft_gym.rules.state import State, empty_state
from ft_gym.rules.variants import DEFAULT_VARIANT, Variant, make_rules


class Batch:
    """`size` games under one set of arguments. Its methods trust their indices and actions.

    `skip_forced` plays on, within a step, while the `useful` mask offers a single move.
    """

    def __init__(
        self,
        size: int,
        variant: str | Variant = DEFAULT_VARIANT,
        *,
        capacity: str | None = None,
        auto_home: str = "off",
        deals: Any = None,
        stock: str = "hidden",
        observation: str = "state",
        mask: str = "legal",
        reward: str = "cards",
        max_episode_steps: int | None = None,
        skip_forced: bool = False,
    ) -> None:
        self.rules = make_rules(variant, capacity, auto_home)
        self.open_stock = choose("stock", stock, STOCKS) == "open"
        self.observation = OBSERVATIONS[choose("observation", observation, OBSERVATIONS)]
        self.mask = MASKS[choose("mask", mask, MASKS)]
        self.reward = REWARDS[choose("reward", reward, REWARDS)]
        self.features = self.observation != "state"
        self.space = observation_space(self.rules.variant, self.features, self.open_stock)
        self.action_count = action_count(self.rules.variant)
        numbers = [] if deals is None else parse_deals(deals)
        self.pool = np.array([split_number(number) for number in numbers], np.int64).reshape(-1, 2)
        self.settings = np.array(
            [self.mask != "legal", REWARD_CODES[self.reward], max_episode_steps or 0, skip_forced],
            np.int64,
        )
        self.states = np.tile(empty_state(self.rules), (size, 1))
        self.ledgers = np.zeros((size, stepping.LEDGER_SIZE), np.int64)
        self.trails = np.zeros((size, TRAIL_SIZE), np.uint64)
        self.masks = np.zeros((size, self.action_count), np.int8)
        self.everyone = np.arange(size, dtype=np.int64)
        self._moves = np.empty(MAX_MOVES, np.int16)
        self._words = np.empty(TWISTER_WORDS, np.int64)
        self._notes = new_notes()

    def seed(self, game: int, generator: np.random.Generator) -> None:
        """Start the stream that a game's deal numbers come from."""
        self.ledgers[game, [stepping.STREAM, stepping.DEALT]] = generator.integers(2**63), 0

    def deal(self, games: Integers, numbers: Sequence[int] | None = None) -> None:
        """Start `games` on checked deal numbers, or on the next ones of their streams."""
        if numbers is None:
            stepping.draw_numbers(games, self.ledgers, self.pool)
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
        rewards = np.empty(len(actions))
        stepping.step_games(
            actions,
            self.settings,
            self.states,
            self.ledgers,
            self.trails,
            self.masks,
            self._moves,
            rewards,
        )
        return rewards, self.ledgers[:, stepping.FLAGS].copy()

    def observe(self, states: State | None = None) -> Observation:
        """Fresh observations of every game, or of the given rows of states."""
        states = self.states if states is None else states
        out = np.empty((len(states), *self.space.shape), np.uint8)
        observe_all(states, self.features, self.open_stock, self._notes, out)
        return out

    def deal_number(self, game: int) -> int | None:
        low, high = self.ledgers[game, stepping.DEAL_LOW : stepping.DEAL_HIGH + 1].tolist()
        return high << 32 | low or None
