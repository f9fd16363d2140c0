"""`ft-gym review`."""

from typing import Annotated

import typer

from agents.cli._common import JsonOption, print_json
from agents.cli._limits import DEFAULT_MEMORY, MemoryOption, PositionsOption, SecondsOption


def command(
    file: Annotated[
        str, typer.Argument(help="Games as JSON Lines, from evaluate --games; - is standard input.")
    ],
    number: Annotated[int, typer.Option("--game", help="Which game of the file, from 1.")] = 1,
    deal: Annotated[str | None, typer.Option(help="Count only the games of this deal.")] = None,
    seconds: SecondsOption = None,
    positions: PositionsOption = None,
    memory: MemoryOption = DEFAULT_MEMORY,
    as_json: JsonOption = False,
) -> None:
    """Find where a played game was thrown away, and a move that would have kept the win."""
    from agents.solving.deals import SolverLimits, parse_memory
    from ft_gym.formats.files import load_game
    from ft_gym.rules.deals import deal_label
    from ft_gym.solver.review import review

    limits = SolverLimits(seconds, positions, parse_memory(memory)).for_each_of(1)
    game = load_game(file, number, deal)
    found = review(game, seconds=seconds, positions=positions, memory=limits.memory)
    if as_json:
        print_json({"deal": game.deal and deal_label(game.deal), **found.to_json()})
        return
    name = f"Deal {game.deal}" if game.deal else "A position"
    print(f"{name}: {found.moves} moves, {game.home} of {game.variant.cards} cards home.")
    print(found.summary())
    if found.line:
        print(f"A win from there: {' '.join(found.line)}")
