"""Dealing, stepping and looking at batches of positions. No function changes its arguments."""

import numbers
from collections.abc import Iterable, Mapping
from typing import Any

import numpy as np
from numpy.typing import ArrayLike, NDArray

from ft_gym._errors import InputError, choose, quote
from ft_gym.functional import kernels
from ft_gym.functional.kernels import NO_GAME, STAY
from ft_gym.functional.parts import Kind, Rewards, make_observation, make_reward, reused
from ft_gym.functional.states import (
    Booleans,
    States,
    arrays_of,
    as_states,
    require_known_stock,
    sorted_stocks,
)
from ft_gym.mdp.actions import DRAW_ACTION, action_count
from ft_gym.mdp.checks import illegal_action, read_actions
from ft_gym.mdp.masks import MASKS
from ft_gym.rules.dealing import TWISTER_WORDS, split_number
from ft_gym.rules.deals import parse_deals
from ft_gym.rules.moves import MAX_MOVES, settle
from ft_gym.rules.positions import read_position
from ft_gym.rules.state import STOCK_SIZE, WASTE_SIZE, empty_state
from ft_gym.rules.variants import DEFAULT_VARIANT, Variant, make_rules

MAX_STATES = 1 << 20  # that one call of `deal` makes


def deal(
    deals: int | str | Iterable[int | str],
    variant: str | Variant = DEFAULT_VARIANT,
    *,
    capacity: str | None = None,
    auto_home: str = "off",
) -> States:
    """The first position of each of some numbered deals.

    Args:
        deals: Up to 1,048,576 deal numbers, or a set such as `1-100` or `validation`.
        variant: A variant, by name or as an object.
        capacity: How long a run may move at once; by default the variant's own.
        auto_home: Which cards go home by themselves, now and after every step.
    """
    rules, found = make_rules(variant, capacity, auto_home), parse_deals(deals)
    if len(found) > MAX_STATES:
        raise InputError(f"At most {MAX_STATES:,} games are dealt at once, not {len(found):,}.")
    rows = np.tile(empty_state(rules), (len(found), 1))
    parts = np.array([split_number(number) for number in found], np.int64)
    kernels.deal_all(parts, np.empty(TWISTER_WORDS, np.int64), rows)
    return States.unchecked(rules, rows)


def from_positions(positions: Iterable[Mapping[str, Any]], **rules: Any) -> States:
    """A batch of the given positions, after their automatic moves.

    Args:
        positions: JSON objects, such as `Game.position` returns. One that has no `stock` cannot
            draw until `resample` has given its cards an order.
        **rules: A `variant`, `capacity` or `auto_home` to replace those of the positions.

    Raises:
        InputError: If a position is not a real one, or they differ in their rules.
    """
    for name in rules:
        choose("rule", name.replace("_", "-"), ("variant", "capacity", "auto-home"))
    batches = []
    for position in [positions] if isinstance(positions, Mapping) else positions:
        start = read_position(position, **rules)
        settle(start.state)
        batches.append(States.unchecked(start.rules, start.state[None], None, start.stock_known))
    return concatenate(batches)


def step(states: States | ArrayLike, actions: ArrayLike, *, skip_forced: bool = False) -> States:
    """The positions after an action in each, and after the automatic moves that follow it.

    A game whose `useful` mask is empty has ended. It stays as it is if its action is illegal, so a
    batch can be stepped until its last game ends. Nothing is dealt again; `where` does that.

    Args:
        states: B positions.
        actions: B integers, numbered as in the environments. -1 leaves a position as it is.
        skip_forced: Whether to play on while the `useful` mask offers a single move.

    Raises:
        IllegalMoveError: If an action is illegal. The message names the game and the rule.
        InputError: If an action is out of range, or draws from a stock whose order is hidden.
    """
    states = as_states(states)
    count = action_count(states.variant)
    chosen = read_actions(actions, len(states), count, lowest=STAY)
    if skip_forced:
        require_known_stock(states)
    rows, trails, known = arrays_of(states)
    rows, trails, moves = rows.copy(), trails.copy(), np.empty(MAX_MOVES, np.int16)
    if (game := kernels.step_all(chosen, known, rows, trails, moves)) != NO_GAME:
        if chosen[game] == DRAW_ACTION and rows[game, STOCK_SIZE]:
            require_known_stock(states)
        raise illegal_action(rows[game], int(chosen[game]), game=game)
    if skip_forced:
        kernels.play_forced(chosen, rows, trails, moves, np.empty(count, np.int8))
    return States.unchecked(states.rules, rows, trails, known)


def draw(states: States | ArrayLike, cards: ArrayLike) -> States:
    """The positions after a draw turns up these cards, and after the automatic moves that follow.

    This is a chance node. It works on hidden stocks, and leaves them hidden. The chance of a
    card is its count in `states.unseen` over `states.stock_size`.

    Args:
        states: B positions.
        cards: B card codes, each `16 * suit + rank`. 0 leaves a position as it is.

    Raises:
        InputError: If a card is not in its stock.
    """
    states, chosen = as_states(states), np.asarray(cards)
    if chosen.dtype.kind not in "iu" or chosen.shape != (len(states),):
        raise InputError(
            f"draw takes a card code for each of {len(states)} states, not {quote(cards)}."
        )
    rows, trails, known = arrays_of(states)
    rows, trails = rows.copy(), trails.copy()
    if (game := kernels.draw_all(chosen.astype(np.int64), rows, trails)) != NO_GAME:
        raise InputError(
            f"The card {chosen[game]} is not in the stock of state {game}; see `unseen`."
        )
    return States.unchecked(states.rules, rows, trails, known)


def mask(states: States | ArrayLike, kind: str = "legal") -> Booleans:
    """The allowed actions, `[B, actions]`. A game whose row is all false has ended.

    Args:
        states: B positions.
        kind: `legal`, or `useful`, which leaves out the moves that go round in circles.
    """
    states, useful = as_states(states), MASKS[choose("mask", kind, MASKS)] != "legal"
    rows, trails, _ = arrays_of(states)
    masks = np.empty((len(rows), action_count(states.variant)), np.int8)
    kernels.mask_all(rows, trails, useful, np.empty(MAX_MOVES, np.int16), masks)
    return masks.view(bool)


def observe(
    states: States | ArrayLike, kind: Kind = "state", stock: str = "hidden"
) -> NDArray[Any]:
    """The observations, `[B, ...]`, that an environment would give.

    Args:
        states: B positions.
        kind: `state`, `features`, or a function of your own, as `make_observation` takes it.
        stock: `hidden`, or `open` to show the order of the stock too.
    """
    states = as_states(states)
    return reused(make_observation, kind, states.variant, stock)(states)


def reward(
    before: States | ArrayLike,
    after: States | ArrayLike,
    kind: Kind = "cards",
    stock: str = "hidden",
) -> Rewards:
    """The rewards, float64 `[B]`, that an environment would pay for a step.

    Args:
        before: B positions.
        after: What `step` made of them.
        kind: `cards`, `win`, `shaped`, or a function of your own, as `make_reward` takes it.
        stock: `hidden`, or `open` to let a function of your own use the order of the stock.
    """
    before = as_states(before)
    return reused(make_reward, kind, before.variant, stock)(before, after)


def hide(states: States | ArrayLike) -> States:
    """The positions as a player knows them: each stock has its cards, but no order."""
    states = as_states(states)
    rows, trails, _ = arrays_of(states)
    return States.unchecked(states.rules, sorted_stocks(rows), trails, stock_known=False)


def resample(states: States | ArrayLike, seed: int | np.random.Generator | None = None) -> States:
    """The positions with each stock in a random order of its own, for a determinised search.

    An order depends on the seed, the position's place in the batch and which cards are unseen. It
    never depends on the true order.

    Args:
        states: B positions.
        seed: A seed, or a generator to draw from.
    """
    states = as_states(states)
    is_seed = isinstance(seed, numbers.Integral) and int(seed) >= 0
    if not (is_seed or isinstance(seed, np.random.Generator | None)):
        raise InputError(f"A seed is a whole number from 0 up or a Generator, not {quote(seed)}.")
    rows, trails, _ = arrays_of(states)
    rows = rows.copy()
    streams = np.random.default_rng(seed).integers(2**64, size=len(rows), dtype=np.uint64)
    kernels.shuffle_all(streams, rows)
    return States.unchecked(states.rules, rows, trails)


def key(states: States | ArrayLike) -> NDArray[np.uint64]:
    """A 64-bit hash of each position, `[B]`, for transposition tables. It equals `Game.key`.

    It covers the rules and all that a player sees, but not the order of the stock or the moves that
    led here. Keys are the same in every process, and may change from one release to the next.
    """
    rows = arrays_of(as_states(states))[0]
    keys = np.empty(len(rows), np.uint64)
    kernels.hash_all(rows, keys)
    return keys


def concatenate(batches: Iterable[States | ArrayLike]) -> States:
    """One batch of all the positions of several, in order.

    Raises:
        InputError: If there is no batch, or they differ in their rules.
    """
    parts = [as_states(batch) for batch in batches]
    if not parts:
        raise InputError("There are no positions to make a batch of.")
    if len({empty_state(rules)[:WASTE_SIZE].tobytes() for rules in {p.rules for p in parts}}) > 1:
        raise InputError("The positions of a batch must have one variant, capacity and auto_home.")
    rows, trails, known = map(np.concatenate, zip(*map(arrays_of, parts), strict=True))
    return States.unchecked(parts[0].rules, rows, trails, known)


def where(condition: ArrayLike, chosen: States | ArrayLike, others: States | ArrayLike) -> States:
    """The positions of `chosen` where `condition` holds, and those of `others` elsewhere.

    Args:
        condition: B booleans.
        chosen: B positions, such as new deals for the games that have ended.
        others: B positions under the same rules.
    """
    picks, chosen, others = np.asarray(condition), as_states(chosen), as_states(others)
    if picks.dtype != bool or not picks.shape == (len(chosen),) == (len(others),):
        raise InputError(
            f"where takes as many booleans as each batch has states, not {picks.dtype} of shape "
            f"{picks.shape} for {len(chosen)} and {len(others)} states."
        )
    return concatenate([others, chosen])[np.arange(len(picks)) + len(picks) * picks]
