"""Measures hints: how quick and how short they are, and whether their chances add up.

python benchmarks/hints.py --deals 1-200 --strays 1 --draws 2
python benchmarks/hints.py --deals 1-400 --variant mini --draws 2 --regret
"""

import random
import re
import time
from collections import Counter
from collections.abc import Iterator, Sequence
from typing import Any, NamedTuple

import numpy as np
import typer

import agents
from agents.evaluation.statistics import wilson_interval
from agents.hints import Adviser, Hint
from agents.hints.ratings import NO_PLAN
from agents.players.playing import play_deals
from agents.players.registry import load_player, resolve
from ft_gym.formats.deal_files import load_deals
from ft_gym.game import Game
from ft_gym.rules.facts import CERTAIN
from ft_gym.rules.moves import is_progress
from ft_gym.rules.notation import parse_move

NEAR = 0.01  # a move that is rated this near the hint deserves no warning
FAR = 0.05  # a stated chance that is this far from a later one was not true
LONG = 40  # a sentence of more characters than this is tiresome if it comes again and again
COUNTS = {
    "warnings": "warnings",
    "idle_warnings": "of them against a move that is rated within a point of the hint",
    "waits": "draws that put a move off",
    "waits_for_nothing": "of them that name no card to wait for",
    "alternatives": "alternatives that were made",
    "misrated": "of them more than 5 points from the chance that was then stated",
    "above_the_hint": "of them rated above the hint",
    "other_games": "games in which a hint was not the agent's own move",
    "draws": "draws against the hint, in its own games and in greedy's",
    "draws_misrated": "of them more than 5 points from the mean of the hints after each card",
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


def _chance_after(adviser: Adviser, game: Game, move: str) -> float | None:
    (after := game.copy()).play(move)
    return adviser.hint(after, []).win_probability


def _audit(adviser: Adviser, game: Game, advice: Hint) -> Counter[str]:
    """Hold what a hint says against what is said once the moves that it names have been made."""
    counts: Counter[str] = Counter()
    if (best := advice.win_probability) is None:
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


def mean_after_drawing(adviser: Adviser, game: Game) -> float | None:
    """The mean of the hints' chances after each unseen card, if they all state one."""
    position, total = game.position(), 0.0
    stock = position["stock"]
    for card in set(stock):
        at = stock.index(card)
        drawing = Game.from_position({**position, "stock": [card, *stock[:at], *stock[at + 1 :]]})
        if (chance := _chance_after(adviser, drawing, "d")) is None:
            return None
        total += stock.count(card) * chance
    return total / len(stock)


def _offered_draws(turns: list[tuple[Game, Asked]]) -> list[tuple[Game, float]]:
    """The positions in which a draw was an alternative to the hint, with its stated chance."""
    return [
        (game, other.win_probability)
        for game, asked in turns
        for other in asked.advice.alternatives
        if other.move == "d" and other.win_probability is not None
    ]


def _reviewed_draws(adviser: Adviser, start: Game) -> list[tuple[Game, float]]:
    """The same for the draws that `greedy` makes against the hint, as a review rates them."""
    (played := start.copy()).play_line(_own_line("greedy", start))
    found, game = [], start.copy()
    if (ratings := adviser.ratings(played)) is not None:
        while len(game.line) < len(played.line):
            rating = ratings.positions[len(game.line)]
            if rating["blind"] and rating["plan"] != NO_PLAN:
                found.append((game.copy(), rating["chosen"] / CERTAIN))
            game.play(played.line[len(game.line)])
    return found


def _audit_draws(
    adviser: Adviser, rated: list[tuple[Game, float]], most: int, rng: random.Random
) -> Counter[str]:
    """Hold the chances of up to `most` draws, chosen at random, against what follows them."""
    counts: Counter[str] = Counter()
    for game, stated in rng.sample(rated, min(most, len(rated))):
        if (mean := mean_after_drawing(adviser, game)) is not None:
            counts.update(draws=1, draws_misrated=int(abs(stated - mean) > FAR))
    return counts


def _most_repeats(reasons: Sequence[str]) -> int:
    """How often the commonest long sentence comes."""
    sentences = [sentence for reason in reasons for sentence in re.split(r"(?<=\.) ", reason)]
    return max(Counter(text for text in sentences if len(text) > LONG).values(), default=0)


def _own_line(agent: str, game: Game) -> list[str]:
    """The moves that an agent makes on a game's deal when it is evaluated."""
    player = load_player(resolve(agent), game.rules)
    return play_deals(player, game.rules, [game.deal or 0])[0].line


def measure(
    agent: str, games: Sequence[Game], strays: int = 0, audit: bool = True, draws: int = 0
) -> dict[str, Any]:
    """Follow an agent's hints through some games, asking after every move, and sum them up.

    Args:
        agent: A fair agent.
        games: New games, which are played to their ends.
        strays: How many stray moves to try in each game, each on a copy of it.
        audit: Whether to make every move that a hint names, which takes four times as long.
        draws: How many draws against the hint to check in each game, and in `greedy`'s on its deal.

    Raises:
        CircleError: If the hints go round in a circle, after a stray or without one.
    """
    adviser = Adviser(agent)
    cpu_seconds: list[float] = []
    lengths: list[int] = []
    repeats: list[int] = []
    counts: Counter[str] = Counter()
    for _ in follow_hints(adviser, games[0].copy(), True):  # warms the kernels
        pass
    for game in games:
        turns = [(game.copy(), asked) for asked in follow_hints(adviser, game, True)]
        hints, rng = [asked.advice for _, asked in turns], random.Random(game.deal)
        cpu_seconds += [asked.cpu_seconds for _, asked in turns]
        lengths += [len(advice.reason) for advice in hints]
        repeats.append(_most_repeats([advice.reason for advice in hints]))
        waits = [advice for advice in hints if advice.move == "d" and advice.can_wait]
        counts.update(waits=len(waits), waits_for_nothing=sum(not one.waits_for for one in waits))
        if draws:
            for rated in (_offered_draws(turns), _reviewed_draws(adviser, turns[0][0])):
                counts += _audit_draws(adviser, rated, draws, rng)
        if audit:
            for position, asked in turns[:-1]:
                counts += _audit(adviser, position, asked.advice)
            counts["other_games"] += _own_line(agent, game) != list(game.line)
        counts += _strays(adviser, turns[:-1], strays, rng)  # plays them on
    measured = {"waits": True, "strays": strays, "draws": draws}
    keys = [key for key in COUNTS if measured.get(key.partition("_")[0], audit)]
    wins = sum(game.won for game in games)
    row: dict[str, Any] = {
        "agent": agent,
        "deals": len(games),
        "wins": wins,
        "interval": wilson_interval(wins, len(games)),
        "hints": len(cpu_seconds),
        "median_cpu_ms": 1000 * float(np.median(cpu_seconds)),
        "p95_cpu_ms": 1000 * float(np.percentile(cpu_seconds, 95)),
        "median_characters": float(np.median(lengths)),
        "p95_characters": float(np.percentile(lengths, 95)),
        "median_repeats": float(np.median(repeats)),
        **{key: counts[key] for key in keys},
    }
    return row


def in_words(row: dict[str, Any]) -> str:
    """A row from `measure` as a few lines."""
    low, high = row["interval"]
    lines = [
        f"{row['agent']} won {row['wins']} of {row['deals']} ({low:.1%} to {high:.1%}), and never "
        f"circled. Of {row['hints']:,} hints, half took at most {row['median_cpu_ms']:.1f} ms of "
        f"CPU time, and 95% at most {row['p95_cpu_ms']:.1f} ms.",
        f"Half of the reasons have at most {row['median_characters']:.0f} characters, and 95% at "
        f"most {row['p95_characters']:.0f}. In the median game, the commonest sentence of more "
        f"than {LONG} characters comes {row['median_repeats']:g} times. "
        f"{row['waits'] / row['deals']:.1f} draws in a game put a move off.",
    ]
    lines += [f"{row[key]:8,} {text}" for key, text in COUNTS.items() if key in row]
    return "\n".join(lines)


def regret_beside_gap(deals: str, variant: str) -> str:
    """`greedy`'s regret, and the gap to the planner's win rate that it should come to."""
    count = len(load_deals(deals))
    results = agents.evaluate(["greedy", "planner"], deals=deals, variant=variant, regret=count)
    regret = results.regret["greedy"].total
    gap = results["planner"].win_rate - results["greedy"].win_rate
    return f"greedy's regret is {100 * regret:.1f} points, and it wins {100 * gap:.1f} points less."


def main(
    agent: str = "coach",
    deals: str = "1-200",
    variant: str = "forty-thieves",
    strays: int = 0,
    audit: bool = True,
    draws: int = 0,
    regret: bool = False,
) -> None:
    """Play by hints alone, with some stray moves in each game, and check what the hints say."""
    row = measure(agent, [Game(deal, variant) for deal in load_deals(deals)], strays, audit, draws)
    print(in_words(row))
    if regret:
        print(regret_beside_gap(deals, variant))


if __name__ == "__main__":
    typer.run(main)
