"""`ft-gym watch`: shows an agent playing a deal."""

import contextlib
import sys
from typing import Annotated

import typer

from agents.cli._common import (
    AutoHomeOption,
    CapacityOption,
    JsonOption,
    SeedOption,
    VariantOption,
    console,
)
from agents.cli._evaluate import SolverPositionsOption, SolverSecondsOption
from agents.cli._showing import DEFAULT_DELAY, DelayOption, GifOption, check_showing, show_game


def command(
    agent: Annotated[
        str, typer.Argument(help="Any agent that `evaluate` takes, such as a run folder.")
    ] = "planner",
    deal: Annotated[str, typer.Option(metavar="N", help="The deal's number.")] = "1",
    variant: VariantOption = None,
    capacity: CapacityOption = None,
    auto_home: AutoHomeOption = None,
    seed: SeedOption = 0,
    solver_seconds: SolverSecondsOption = None,
    solver_positions: SolverPositionsOption = None,
    gif: GifOption = None,
    delay: DelayOption = DEFAULT_DELAY,
    as_json: JsonOption = False,
) -> None:
    """Watch an agent play a deal, in the terminal or as an animated GIF."""
    check_showing(gif, delay)
    from agents.evaluation.contest import make_contest
    from agents.players.solving import SolverPlayer
    from agents.reports.tables import printable
    from ft_gym.game import Game

    solver = SolverPlayer(solver_seconds, solver_positions)
    contest = make_contest([agent], [deal], variant, capacity, auto_home, seed, solver)
    (entrant,), (number,), rules = contest.entrants, contest.deals, contest.rules
    with contextlib.redirect_stdout(sys.stderr):  # whatever a user's agent prints
        played = entrant.play([number], seed, wants_lines=True)
    game = Game(number, rules.variant, capacity=rules.capacity, auto_home=rules.auto_home)
    game.play_line(played["lines"][0])
    show_game(game, gif, delay, as_json)

    name = printable(entrant.name) + " (sees the stock)" * entrant.spec.sees_stock
    if game.won:
        ending = f"won deal {number} in {len(game.line)} moves"
    elif entrant.gives_verdicts:
        ending = f"proved deal {number} lost" if played["lost"] else f"left deal {number} undecided"
    else:
        ending = f"lost deal {number}, with {game.home} of {rules.variant.cards} cards home"
    for line in filter(None, [entrant.spec.note, f"{name} {ending}."]):
        console(stderr=as_json).print(line, soft_wrap=True)
