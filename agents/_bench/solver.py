"""How many deals the solver decides against time, on one core.

The solver's order of work does not depend on its budget, so one run gives the whole curve.
"""

from collections.abc import Callable, Iterable, Iterator, Sequence
from dataclasses import dataclass
from pathlib import Path

from agents.players.playing import play_deals
from agents.players.registry import load_player, resolve
from agents.solving.deals import Row, SolverLimits, solve_deals, solve_game
from ft_gym._errors import InputError
from ft_gym.game import Game
from ft_gym.rules.variants import Rules

_MARKS = (0.01, 0.03, 0.1, 0.5, 2.0, 5.0, 10.0, 30.0, 60.0, 100.0, 300.0, 1000.0)
_SHORTEST_PLOTTED = 0.003
_COLOURS = {"won": "#2f7d5b", "lost": "#d55e00"}


@dataclass(frozen=True)
class Curve:
    """Each deal's verdict and the time that it took, within a budget of `seconds`."""

    rules: Rules
    seconds: float
    outcomes: list[tuple[str, float]]

    def within(self, seconds: float, verdict: str) -> int:
        """How many deals had `verdict` by then."""
        return sum(found == verdict and took <= seconds for found, took in self.outcomes)

    def rows(self) -> list[Row]:
        """The counts at round times up to the budget, and the mean time spent by then."""
        rows, deals = [], len(self.outcomes)
        for mark in [*(mark for mark in _MARKS if mark < self.seconds), self.seconds]:
            won, lost = self.within(mark, "won"), self.within(mark, "lost")
            mean = sum(min(took, mark) for _, took in self.outcomes) / deals
            rows.append(
                {"seconds": mark, "deals": deals, "won": won, "lost": lost}
                | {"unknown": deals - won - lost, "mean_seconds": mean}
            )
        return rows


def games_of(agent: str, rules: Rules, deals: Sequence[int]) -> Iterator[Game]:
    """The agent's game on each deal, played only when it is asked for."""
    player = load_player(resolve(agent), rules)
    for deal in deals:
        game = Game(deal, rules.variant, capacity=rules.capacity)
        game.play_line(play_deals(player, rules, [deal])[0].line)
        yield game


def _solve_midgames(games: Iterable[Game], stock: int, limits: SolverLimits) -> Iterator[Row]:
    """Solve each game from just after the draw that left `stock` cards."""
    for game in games:
        draws = [index for index, move in enumerate(game.line) if move == "d"]
        made = draws[min(game.variant.stock - stock, len(draws)) - 1] + 1
        while len(game.line) > made:
            game.undo()
        yield solve_game(game, limits)


def measure(
    rules: Rules,
    deals: Sequence[int],
    seconds: float,
    *,
    stock: int | None = None,
    lost_by: str | None = None,
    journal: Path | None = None,
    advance: Callable[[str, int], None] = lambda doing, count: None,
) -> Curve:
    """Solve each deal in this process, on one thread.

    With `stock`, start where `lookahead` has left so many cards to draw. With `lost_by` too, that
    agent plays instead, and only the games that it goes on to lose count.
    """
    outcomes, limits = [], SolverLimits(seconds)
    if stock is None:
        if lost_by is not None:
            raise InputError("--lost-by goes with --stock, which says where in a game to start.")
        rows: Iterable[Row] = solve_deals(rules, deals, limits, workers=1, journal=journal)
    elif journal is not None:
        raise InputError("--journal goes with whole deals, not with --stock.")
    elif not 0 <= stock < rules.variant.stock:
        raise InputError(f"--stock must be 0 to {rules.variant.stock - 1}, not {stock}.")
    else:
        games = games_of(lost_by or "lookahead", rules, deals)
        rows = _solve_midgames((g for g in games if not (lost_by and g.won)), stock, limits)
    for row in rows:
        outcomes.append((row["verdict"], row["seconds"]))
        advance(f"deal {row['deal']}", 1)
    if not outcomes:
        raise InputError(f"{lost_by} lost none of these deals.")
    return Curve(rules, seconds, outcomes)


def plot(curve: Curve) -> str:
    """The shares won and proved lost against time, as SVG."""
    import numpy as np
    from matplotlib.figure import Figure
    from matplotlib.ticker import FuncFormatter, PercentFormatter

    from agents.reports.svg import render_svg

    deals = len(curve.outcomes)
    times = np.geomspace(min(_SHORTEST_PLOTTED, curve.seconds / 10), curve.seconds, 120)
    shares = [[curve.within(time, verdict) / deals for time in times] for verdict in _COLOURS]

    def draw(figure: Figure) -> None:
        axes = figure.subplots()
        axes.stackplot(
            times, shares, labels=("won", "proved lost"), colors=list(_COLOURS.values()), alpha=0.85
        )
        axes.set(xscale="log", xlim=(times[0], times[-1]), ylim=(0, 1))
        axes.set(xlabel="seconds for each deal, on one core", ylabel="deals decided")
        axes.set_title(f"The solver on {deals:,} deals of {curve.rules.variant.name}")
        axes.xaxis.set_major_formatter(FuncFormatter(lambda value, _: f"{value:g}"))
        axes.yaxis.set_major_formatter(PercentFormatter(1))
        axes.grid()
        axes.legend(loc="upper left")

    return render_svg(draw, height=3.8, width=7.5)
