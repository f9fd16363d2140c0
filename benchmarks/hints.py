"""Measures hints: how quick they are, how true their chances are, and that they never circle.

python benchmarks/hints.py --deals 1-500 --strays 2 --plot docs/images/calibration.svg
"""

import random
import time
from collections import Counter
from collections.abc import Iterator, Sequence
from pathlib import Path
from typing import TYPE_CHECKING, Any, NamedTuple

import numpy as np
import typer

from agents.evaluation.statistics import wilson_interval
from agents.hints import Adviser, Hint
from ft_gym._outputs import Kind, claim, write_output
from ft_gym.formats.deal_files import load_deals
from ft_gym.game import Game
from ft_gym.rules.moves import is_progress
from ft_gym.rules.notation import parse_move

if TYPE_CHECKING:
    from matplotlib.figure import Figure

PLOT = Kind("a plot of calibration", rb">chance that the hint gave ", ".svg")
GROUPS = 10
UNDERRATED = 0.05  # how far below a fresh hint the hint after a stray must be, to count as worse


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
    fresh = adviser.hint(game).win_probability
    following = follow_hints(adviser, game, True, [*asked.recent, move])
    first = next(following).advice
    next((later for later in following if not later.recent), None)
    return Counter(
        strays=1,
        strays_underrated=int(_rated_below(first, fresh, UNDERRATED)),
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


def _groups(chances: Sequence[float], won: Sequence[bool]) -> list[dict[str, float]]:
    said, real = np.array(chances), np.array(won)
    return [
        {"said": float(said[group].mean()), "won": float(real[group].mean()), "hints": len(group)}
        for group in np.array_split(np.argsort(said, kind="stable"), GROUPS)
    ]


def measure(agent: str, games: Sequence[Game], by_move: bool, strays: int = 0) -> dict[str, Any]:
    """Follow an agent's hints through some games, and sum them up.

    Args:
        agent: A fair agent.
        games: New games, which are played to their ends.
        by_move: Ask after each move, and not after each plan.
        strays: How many stray moves to try in each game, each on a copy of it.

    Raises:
        CircleError: If the hints go round in a circle, after a stray or without one.
    """
    adviser, chances, won = Adviser(agent), [], []
    cpu_seconds: list[float] = []
    counts: Counter[str] = Counter()
    for _ in follow_hints(adviser, games[0].copy(), by_move):  # warms the kernels
        pass
    for game in games:
        turns = [(game.copy(), asked) for asked in follow_hints(adviser, game, by_move)]
        cpu_seconds += [asked.cpu_seconds for _, asked in turns]
        hints = [asked.advice for _, asked in turns[:-1]]
        said = [hint.win_probability for hint in hints if hint.win_probability is not None]
        chances += said
        won += [game.won] * len(said)
        counts["below_an_alternative"] += sum(
            any(_rated_below(hint, other.win_probability) for other in hint.alternatives)
            for hint in hints
        )
        counts += _strays(adviser, turns[:-1], strays, random.Random(game.deal))
    wins = sum(game.won for game in games)
    tallies = ("below_an_alternative", "strays", "strays_underrated", "strays_taken_back")
    row: dict[str, Any] = {
        "agent": agent,
        "asked": "after each move" if by_move else "after each plan",
        "deals": len(games),
        "wins": wins,
        "interval": wilson_interval(wins, len(games)),
        "hints": len(cpu_seconds),
        "median_cpu_ms": 1000 * float(np.median(cpu_seconds)),
        "p95_cpu_ms": 1000 * float(np.percentile(cpu_seconds, 95)),
        **{key: counts[key] for key in tallies},
    }
    if len(chances) >= GROUPS:
        groups = _groups(chances, won)
        error = float(np.mean([abs(group["said"] - group["won"]) for group in groups]))
        row |= {"calibration_error": error, "groups": groups}
    return row


def calibration_plot(row: dict[str, Any]) -> str:
    """The stated chances of a row from `measure` against the real rates, as SVG."""
    from agents.reports.svg import COLOURS, render_svg  # Matplotlib is slow to import

    def draw(figure: "Figure") -> None:
        axes = figure.subplots()
        axes.plot([0, 100], [0, 100], color="0.7", linestyle="--", label="perfect")
        said, won = ([100 * group[key] for group in row["groups"]] for key in ("said", "won"))
        axes.plot(said, won, color=COLOURS[0], marker="o", label=f"{GROUPS} equal groups of hints")
        axes.set(xlabel="chance that the hint gave (%)", ylabel="games then won (%)")
        axes.set_title(f"{row['hints']:,} hints in {row['deals']:,} games")
        axes.legend()

    return render_svg(draw, height=4.4, width=4.6)


def in_words(row: dict[str, Any]) -> str:
    """A row from `measure` as one line."""
    low, high = row["interval"]
    text = (
        f"{row['agent']}, asked {row['asked']}: won {row['wins']} of {row['deals']} "
        f"({low:.1%} to {high:.1%}) with no circle; {row['hints']:,} hints, half within "
        f"{row['median_cpu_ms']:.1f} ms of CPU time and 95% within {row['p95_cpu_ms']:.1f} ms"
    )
    if "groups" in row:
        text += (
            f"; chances off by {100 * row['calibration_error']:.1f} points; "
            f"{row['below_an_alternative']} rated below an alternative"
        )
    if row["strays"]:
        text += f"; of {row['strays']:,} strays, {row['strays_taken_back']:,} taken back"
    if row["strays"] and "groups" in row:
        text += f" and {row['strays_underrated']} rated 5 points below a fresh hint"
    return text


def main(
    agent: str = "planner",
    deals: str = "1-500",
    variant: str = "forty-thieves",
    by_move: bool = False,
    strays: int = 0,
    plot: Path | None = None,
) -> None:
    """Play by hints alone, asking after each plan or move, with some stray moves in each game."""
    if plot:
        claim(plot, PLOT)
    row = measure(agent, [Game(deal, variant) for deal in load_deals(deals)], by_move, strays)
    if plot and "groups" in row:
        write_output(plot, PLOT, calibration_plot(row))
    print(in_words(row))


if __name__ == "__main__":
    typer.run(main)
