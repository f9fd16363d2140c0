"""`ft-gym bench policy`."""

from typing import Annotated

import typer

from agents.cli._common import JsonOption, SeedOption, print_json


def command(
    steps: Annotated[int, typer.Option(min=1, help="The length of each run.")] = 1_500_000,
    deals: Annotated[str, typer.Option(help="The deals to play afterwards.")] = "test-10k",
    seed: SeedOption = 0,
    as_json: JsonOption = False,
) -> None:
    """Train on `mini` by plain MaskablePPO with our policy, and by train.py, and compare them."""
    from agents._bench.networks import compare_with_trainer
    from ft_gym.formats.deal_files import load_deals

    load_deals(deals)  # so that a slip is refused before the training, and not after it
    results = compare_with_trainer(steps, seed, deals)
    if not as_json:
        print(results)
        return
    for row in results:
        print_json(row)
