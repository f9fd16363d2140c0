"""`ft-gym bench review`."""

import itertools
from typing import Annotated

import typer

from agents.cli._common import JsonOption, VariantOption, print_json
from agents.cli._limits import PositionsOption, SecondsOption
from ft_gym._errors import InputError
from ft_gym.rules.variants import make_rules


def command(
    games: Annotated[int, typer.Option(min=1, help="How many lost games to review.")] = 50,
    agent: Annotated[str, typer.Option(help="Whose games to review.")] = "planner",
    seconds: SecondsOption = None,
    positions: PositionsOption = None,
    variant: VariantOption = None,
    as_json: JsonOption = False,
) -> None:
    """Measure how often a review finds the very move that lost a deal that the map can win."""
    from agents._bench.solver import games_of
    from agents._jobs.progress import progress
    from agents.solving.maps import known_verdicts
    from ft_gym.solver.review import review

    rules, reviews = make_rules(variant), []
    winnable = [deal for deal, verdict in known_verdicts(rules).items() if verdict == "won"]
    lost = (game for game in games_of(agent, rules, winnable) if not game.won)
    with progress(games) as advance:
        for game in itertools.islice(lost, games):
            reviews.append(review(game, seconds=seconds, positions=positions))
            advance(f"deal {game.deal}", 1)
    if not reviews:
        raise InputError(f"No deal of {rules.variant.name} is won in a map and lost by {agent}.")
    exact = sum(found.exact and found.first_loss is not None for found in reviews)
    mean = sum(found.seconds for found in reviews) / len(reviews)
    if as_json:
        print_json({"kind": "review", "games": len(reviews), "exact": exact, "mean_seconds": mean})
    else:
        print(
            f"The losing move was found in {exact} of {len(reviews)} games, at {mean:.1f} s each."
        )
