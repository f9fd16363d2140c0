"""Measures hints: how quick they are, how true their chances are, and that they never circle."""

import io
import time
from collections.abc import Iterator, Sequence
from typing import Any

import numpy as np

from agents.evaluation.statistics import wilson_interval
from agents.hints import Adviser, Hint
from ft_gym.game import Game
from ft_gym.rules.moves import is_progress
from ft_gym.rules.notation import parse_move

GROUPS = 10


class CircleError(AssertionError):
    """Hints led back to a position."""


def follow_hints(adviser: Adviser, game: Game, by_move: bool) -> Iterator[tuple[Hint, float]]:
    """Play `game` to its end, by whole plans or a move at a time; yield each hint and its time."""
    recent: list[str] = []
    seen = set()
    while True:
        position = game.position(stock=False)
        key = (str(sorted(position["columns"])), str(position["waste"]), game.home)
        if key in seen:
            raise CircleError(
                f"Deal {game.deal} came back to a position after {len(game.line)} moves."
            )
        seen.add(key)
        started = time.perf_counter()
        advice = adviser.hint(position, recent)
        yield advice, time.perf_counter() - started
        if advice.move is None:
            return
        if by_move:
            progress = any(is_progress(parse_move(move)) for move in game.play(advice.move))
            recent = [] if progress else [*recent, advice.move]
        else:
            game.play_line(advice.plan)


def _groups(chances: Sequence[float], won: Sequence[bool]) -> list[dict[str, float]]:
    said, real = np.array(chances), np.array(won)
    return [
        {"said": float(said[group].mean()), "won": float(real[group].mean()), "hints": len(group)}
        for group in np.array_split(np.argsort(said, kind="stable"), GROUPS)
    ]


def measure(agent: str, games: Sequence[Game], by_move: bool) -> dict[str, Any]:
    """Follow an agent's hints through `games`. A circle raises `CircleError`."""
    adviser, chances, won = Adviser(agent), [], []
    seconds: list[float] = []
    for _ in follow_hints(adviser, games[0].copy(), by_move):  # warms the kernels
        pass
    for game in games:
        hints, times = zip(*follow_hints(adviser, game, by_move), strict=True)
        said = [hint.win_probability for hint in hints[:-1] if hint.win_probability is not None]
        seconds += times
        chances += said
        won += [game.won] * len(said)
    wins = sum(game.won for game in games)
    row: dict[str, Any] = {
        "agent": agent,
        "asked": "after each move" if by_move else "after each plan",
        "deals": len(games),
        "wins": wins,
        "interval": wilson_interval(wins, len(games)),
        "hints": len(seconds),
        "median_ms": 1000 * float(np.median(seconds)),
        "p95_ms": 1000 * float(np.percentile(seconds, 95)),
    }
    if len(chances) >= GROUPS:
        groups = _groups(chances, won)
        error = float(np.mean([abs(group["said"] - group["won"]) for group in groups]))
        row |= {"calibration_error": error, "groups": groups}
    return row


def calibration_plot(row: dict[str, Any]) -> str:
    """The stated chances against the real rates, as SVG."""
    from matplotlib import rc_context
    from matplotlib.figure import Figure

    figure = Figure(figsize=(4.6, 4.4), layout="constrained")
    axes = figure.subplots()
    axes.plot([0, 100], [0, 100], color="0.7", linestyle="--", label="perfect")
    said, won = ([100 * group[key] for group in row["groups"]] for key in ("said", "won"))
    axes.plot(said, won, marker="o", label=f"{GROUPS} equal groups of hints")
    axes.set(xlabel="chance that the hint gave (%)", ylabel="games then won (%)")
    axes.set_title(f"{row['hints']:,} hints in {row['deals']:,} games")
    axes.legend(frameon=False)
    axes.spines[["top", "right"]].set_visible(False)
    text = io.StringIO()
    with rc_context({"svg.fonttype": "none", "svg.hashsalt": "ft-gym"}):
        figure.savefig(text, format="svg", metadata={"Date": None})
    return text.getvalue()
