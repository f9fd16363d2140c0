"""What the interface for users' own agents costs, as the time of agents that only wrap ours."""

import functools
import time
from collections.abc import Callable, Iterator
from types import SimpleNamespace
from typing import Any, NamedTuple

import numpy as np

from agents.evaluation.contest import make_contest
from agents.evaluation.entrants import LARGEST_BATCH, Entrant
from agents.players.agent import Agent, load
from agents.players.turns import Turn, TurnBatch
from ft_gym.rules.deals import TRAINING_DEALS

BUILT_IN = "built in"


class Timing(NamedTuple):
    """One way to call an agent. `ratio` and `same_games` compare it with the built-in way."""

    way: str
    auto_home: str
    deals: int
    cpu_seconds: float
    ratio: float
    same_games: bool


def _from_arrays(agent: Agent, kind: Any, turns: TurnBatch) -> Any:
    return agent.act(turns.observations(kind), turns.masks())


def _from_turns(agent: Agent, kind: Any, turns: TurnBatch) -> Any:
    observations = np.stack([turn.observation(kind) for turn in turns])
    return agent.act(observations, np.stack([turn.mask() for turn in turns]))


def _one_turn(agent: Agent, kind: Any, turn: Turn) -> Any:
    return agent.act(turn.observation(kind), turn.mask())


def _batched(act_batch: Callable[[TurnBatch], Any]) -> Any:
    return SimpleNamespace(act_batch=act_batch)


def _play(entrant: Entrant, deals: list[int]) -> tuple[float, list[str]]:
    """The CPU time and the games, in batches as large as those of a long evaluation."""
    size, started = LARGEST_BATCH, time.process_time()
    batches = (deals[start : start + size] for start in range(0, len(deals), size))
    lines = [line for batch in batches for line in entrant.play(batch, 0, True)["lines"]]
    return time.process_time() - started, lines


def _compare(ways: dict[str, Any], auto_home: str, count: int, rounds: int) -> Iterator[Timing]:
    """The ways take turns, and each keeps its best time, so that a busy machine favours none."""
    contest = make_contest(ways, TRAINING_DEALS[:count], auto_home=auto_home)
    seconds, games = dict.fromkeys(ways, float("inf")), {}
    for entrant in contest.entrants:
        _play(entrant, contest.deals[:1])
    for _ in range(rounds):
        for entrant in contest.entrants:
            taken, games[entrant.name] = _play(entrant, contest.deals)
            seconds[entrant.name] = min(seconds[entrant.name], taken)
    for way, taken in seconds.items():
        ratio, same = taken / seconds[BUILT_IN], games[way] == games[BUILT_IN]
        yield Timing(way, auto_home, count, taken, ratio, same)


def measure_wrappers(name: str, deals: int, rounds: int, unbatched: bool) -> Iterator[Timing]:
    """Time an agent with a move network against own agents that call it.

    `act` sees only what its environment would show, so those ways play under that environment's
    `auto_home`. `act_batch` plays the agent's games under any, and is timed under `off`.
    """
    agent = load(name)
    agent.network  # noqa: B018 (refuses an agent that has none)
    kind, auto_home = agent.env_kwargs["observation"], agent.env_kwargs["auto_home"]
    ways = {
        BUILT_IN: agent,
        "act on the batch's arrays": _batched(functools.partial(_from_arrays, agent, kind)),
        "act on each turn's arrays, stacked": _batched(functools.partial(_from_turns, agent, kind)),
    }
    if unbatched:
        ways["act on one turn at a time"] = functools.partial(_one_turn, agent, kind)
    yield from _compare(ways, auto_home, deals, rounds)
    ways = {BUILT_IN: agent, "the agent's own act_batch": _batched(agent.act_batch)}
    yield from _compare(ways, "off", deals, rounds)
