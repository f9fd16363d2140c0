"""`ft-gym export-onnx`: writes an agent's network as an ONNX model, and checks it."""

from pathlib import Path
from typing import Annotated

import typer

from agents.cli._common import CapacityOption, JsonOption, VariantOption, print_json
from ft_gym._errors import InputError


def command(
    agent: Annotated[str, typer.Argument(help="ppo, dqn, or a run with a move network.")],
    file: Annotated[Path, typer.Argument(help="The model to write, such as ppo.onnx.")],
    variant: VariantOption = None,
    capacity: CapacityOption = None,
    as_json: JsonOption = False,
) -> None:
    """Write an agent's network as an ONNX model, with its contract and test vectors."""
    if file.suffix.lower() != ".onnx":
        raise InputError(f"Give a file name that ends in .onnx, not {file}.")
    from agents.onnx_export import export_onnx
    from agents.players.agent import load

    written = export_onnx(load(agent, variant=variant, capacity=capacity), file)
    if as_json:
        print_json(written)
        return
    ties = written["positions"] - written["same_actions"]
    print(f"Wrote {written['model']}, and its contract and test vectors to {written['contract']}.")
    print(
        f"Under onnxruntime {written['onnxruntime']} it makes the agent's move in "
        f"{written['same_actions']:,} of {written['positions']:,} positions"
        + (f", and a move that ties with it in the other {ties:,}." if ties else ".")
    )
