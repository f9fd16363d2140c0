"""Measures hints: how quick they are, and whether they say what the planner thinks.

python benchmarks/hints.py --deals 1-200
"""

import random
import time
from collections import Counter
from collections.abc import Iterator, Sequence
from typing import Any, NamedTuple

import numpy as np
import typer

from agents.evaluation.statistics import wilson_interval
from agents.hints import Adviser, Hint
from agents.players.playing import play_deals
from agents.players.registry import load_player, resolve
from ft_gym.formats.deal_files import load_deals
from ft_gym.game import Game
from ft_gym.rules.moves import is_progress
from ft_gym.rules.notation import parse_move

NEAR = 0.01  # a move that is rated this near the hint deserves no warning
FAR = 0.05  # a stated chance that is this far from a later one was not true
COUNTS = {
    "warnings": "warnings",
    "idle_warnings": "of them against a move that is rated within a point of the hint",
    "waits": "draws that put off sending a card home, freeing one or emptying a column",
    "silent_waits": "of them that do not say so",
    "alternatives": "alternatives that were made",
    "misrated": "of them more than 5 points from the chance that was then stated",
    "above_the_hint": "of them rated above the hint",
    "other_games": "games in which a hint was not the agent's own move",
    "strays": "stray moves",
    "strays_taken_back": "of them taken back at once",
    "strays_underrated": "of them rated 5 points below a hint that knows of no stray",
}


class CircleError(AssertionError):
    """Hints led back to a position."""


class Asked(NamedTuple):
    """One hint, how long it took, and the recent moves that were sent with it."""

    advice: Hint
    cpu_seconds: float
    recent: list[str]


def _makes_progress(moves: Sequence[str]) -> bool:
    return any(is_progress(parse_move(move)) for move in moves)


def follow_hints(
    adviser: Adviser, game: Game, by_move: bool, recent: Sequence[str] = ()
) -> Iterator[Asked]:
    """Play `game` to its end, by whole plans or a move at a time, and yield each hint before it is
    followed. `recent` holds the moves since the last progress at the start.

    Raises:
        CircleError: If the hints lead to a position that they have already passed.
    """
    recent, seen = list(recent), set()
    while True:
        position = game.position(stock=False)
        key = (str(sorted(position["columns"])), str(position["waste"]), game.home)
        if key in seen:
            raise CircleError(
                f"Deal {game.deal} came back to a position after {len(game.line)} moves."
            )
        seen.add(key)
        started = time.process_time()
        advice = adviser.hint(position, recent)
        yield Asked(advice, time.process_time() - started, recent)
        if advice.move is None:
            return
        if by_move:
            recent = [] if _makes_progress(game.play(advice.move)) else [*recent, advice.move]
        else:
            game.play_line(advice.plan)
            recent = []


def _rated_below(advice: Hint, chance: float | None, margin: float = 0.0) -> bool:
    return chance is not None and (advice.win_probability or 0.0) < chance - margin


def _stray(adviser: Adviser, game: Game, asked: Asked, rng: random.Random) -> Counter[str]:
    """Make a column-to-column move that is not the hint, and follow hints from there to progress.

    The first of them is compared with a fresh hint, which is one that is told of no recent moves.
    """
    moves = [move for move in game.legal_moves() if move != asked.advice.move]
    moves = [move for move in moves if not _makes_progress(game.copy().play(move))]
    if not moves:
        return Counter()
    game.play(move := rng.choice(moves))
    fresh = adviser.hint(game, []).win_probability
    following = follow_hints(adviser, game, True, [*asked.recent, move])
    first = next(following).advice
    next((later for later in following if not later.recent), None)
    return Counter(
        strays=1,
        strays_underrated=int(_rated_below(first, fresh, FAR)),
        strays_taken_back=int(first.takes_back),
    )


def _strays(
    adviser: Adviser, turns: list[tuple[Game, Asked]], most: int, rng: random.Random
) -> Counter[str]:
    """Stray from up to `most` of a game's positions, chosen at random."""
    counts: Counter[str] = Counter()
    for game, asked in rng.sample(turns, len(turns)):
        if counts["strays"] < most:
            counts += _stray(adviser, game, asked, rng)
    return counts


def _is_obvious(game: Game, move: str) -> bool:
    """Whether a move sends a card home, lets one go there, or empties a column."""
    if move not in game.legal_moves():
        return False
    (after := game.copy()).play(move)

    def gains(game: Game) -> tuple[int, ...]:
        ways_home = sum(move.endswith("f") for move in game.legal_moves())
        return game.home, ways_home, game.position(stock=False)["columns"].count([])

    return any(now > before for now, before in zip(gains(after), gains(game), strict=True))


def _chance_after(adviser: Adviser, game: Game, move: str) -> float | None:
    (after := game.copy()).play(move)
    return adviser.hint(after, []).win_probability


def _audit(adviser: Adviser, game: Game, advice: Hint) -> Counter[str]:
    """Hold what a hint says against what is said once the moves that it names have been made."""
    counts: Counter[str] = Counter()
    draws, best = advice.move == "d" and not advice.lost, advice.win_probability
    if draws and any(_is_obvious(game, move) for move in advice.can_wait):
        said = any(fact["code"] == "can_wait" for fact in advice.facts)
        counts.update(waits=1, silent_waits=int(not said))
    if best is None:
        return counts
    if advice.held_back:
        chance = _chance_after(adviser, game, advice.held_back)
        counts.update(warnings=1, idle_warnings=int(chance is None or best - chance < NEAR - 1e-9))
    for other in advice.alternatives:
        # The chance after a draw depends on the card, so only its mean could be compared.
        later = None if other.move == "d" else _chance_after(adviser, game, other.move)
        if later is not None and (stated := other.win_probability) is not None:
            far, above = abs(stated - later) > FAR, stated > best
            counts.update(alternatives=1, misrated=int(far), above_the_hint=int(above))
    return counts


def _own_line(agent: str, game: Game) -> list[str]:
    """The moves that an agent makes on a game's deal when it is evaluated."""
    player = load_player(resolve(agent), game.rules)
    return play_deals(player, game.rules, [game.deal or 0])[0].line


def measure(
    agent: str, games: Sequence[Game], strays: int = 0, audit: bool = True
) -> dict[str, Any]:
    """Follow an agent's hints through some games, asking after every move, and sum them up.

    Args:
        agent: A fair agent.
        games: New games, which are played to their ends.
        strays: How many stray moves to try in each game, each on a copy of it.
        audit: Whether to make every move that a hint names, which takes four times as long.

    Raises:
        CircleError: If the hints go round in a circle, after a stray or without one.
    """
    adviser = Adviser(agent)
    cpu_seconds: list[float] = []
    counts: Counter[str] = Counter()
    for _ in follow_hints(adviser, games[0].copy(), True):  # warms the kernels
        pass
    for game in games:
        turns = [(game.copy(), asked) for asked in follow_hints(adviser, game, True)]
        cpu_seconds += [asked.cpu_seconds for _, asked in turns]
        if audit:
            for position, asked in turns[:-1]:
                counts += _audit(adviser, position, asked.advice)
            counts["other_games"] += _own_line(agent, game) != list(game.line)
        counts += _strays(adviser, turns[:-1], strays, random.Random(game.deal))  # plays them on
    wins = sum(game.won for game in games)
    row: dict[str, Any] = {
        "agent": agent,
        "deals": len(games),
        "wins": wins,
        "interval": wilson_interval(wins, len(games)),
        "hints": len(cpu_seconds),
        "median_cpu_ms": 1000 * float(np.median(cpu_seconds)),
        "p95_cpu_ms": 1000 * float(np.percentile(cpu_seconds, 95)),
        **{key: counts[key] for key in COUNTS if (strays if "stray" in key else audit)},
    }
    return row


def in_words(row: dict[str, Any]) -> str:
    """A row from `measure` as a few lines."""
    low, high = row["interval"]
    lines = [
        f"{row['agent']} won {row['wins']} of {row['deals']} ({low:.1%} to {high:.1%}), and never "
        f"circled. Of {row['hints']:,} hints, half took at most {row['median_cpu_ms']:.1f} ms of "
        f"CPU time, and 95% at most {row['p95_cpu_ms']:.1f} ms."
    ]
    lines += [f"{row[key]:8,} {text}" for key, text in COUNTS.items() if key in row]
    return "\n".join(lines)


def main(
    agent: str = "planner",
    deals: str = "1-200",
    variant: str = "forty-thieves",
    strays: int = 0,
    audit: bool = True,
) -> None:
    """Play by hints alone, with some stray moves in each game, and check what the hints say."""
    row = measure(agent, [Game(deal, variant) for deal in load_deals(deals)], strays, audit)
    print(in_words(row))


if __name__ == "__main__":
    typer.run(main)
