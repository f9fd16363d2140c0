"""Fits the network that rates the tables of the solver's macro beams.

Beams with the shipped weights search training deals. Wherever a beam that went on to win chose
among tables, a new network learns to tell the one that led to the win from a sample of the others.
The shipped weights come from three such rounds, of which the first began with a hand-written score.
"""

import argparse
from collections.abc import Iterator
from pathlib import Path
from typing import NamedTuple

import numpy as np
import torch
from numpy.typing import NDArray
from safetensors.numpy import load_file, save

from ft_gym import Game
from ft_gym._outputs import Kind, claim, write_output
from ft_gym.rules.deals import TRAINING_DEALS
from ft_gym.rules.state import State
from ft_gym.search.tables import Tables
from ft_gym.solver.macros.beam import CHOOSING, KEEPING, MacroBeam
from ft_gym.solver.macros.value import (
    DRAWING,
    GOING_ON,
    HIDDEN,
    INPUTS,
    WEIGHTS,
    look_ahead,
    make_network,
    write_inputs,
)

NETWORK = Kind("a network for macro beams", rb'"hidden\.weight".*"out\.weight"', ".safetensors")
WIDTHS = (96, 768)  # the wider beam runs only where the narrower has failed
RIVALS_KEPT, RIVALS_AT_RANDOM = 4, 8
BATCH, EPOCHS, LEARNING_RATE, WEIGHT_DECAY = 256, 5, 0.01, 0.02

Example = tuple[NDArray[np.int8], int]  # the inputs of the winner and its rivals, and the output


class Choice(NamedTuple):
    """One choice among tables: the network's output that made it, and what was kept and not."""

    purpose: int
    drawn: int
    first_entry: int
    kept: Tables
    rivals: Tables


def record_choices(beam: MacroBeam) -> list[Choice]:
    """Run a beam, and look at its memory after each step in which it has chosen."""
    memory, generator, choices = beam.memory, np.random.default_rng(0), []
    now, before = memory.progress[0], memory.progress[0].copy()
    for _ in beam.run():
        if before["phase"] == KEEPING:
            purpose, tables = GOING_ON, memory.children[: before["made"]]
            kept = memory.kept[now["start"] : now["end"]]
        elif before["phase"] == CHOOSING:
            purpose, tables = DRAWING, memory.kept[: before["end"]]
            kept = memory.children[: now["end"]]
        if before["phase"] in (KEEPING, CHOOSING) and len(kept) > 1:
            others = generator.choice(kept, RIVALS_KEPT), generator.choice(tables, RIVALS_AT_RANDOM)
            place = before["drawn"], before["entries"]
            choices.append(Choice(purpose, *place, kept.copy(), np.concatenate(others)))
        before = now.copy()
    return choices


def examples_of(beam: MacroBeam, start: State, choices: list[Choice]) -> Iterator[Example]:
    """After a win, an example for each choice that kept a table on the way to it."""
    ways, network = beam.memory.ways, make_network(load_file(WEIGHTS))
    look_ahead(network, start)
    way = ways.way[: np.argmax(ways.way == 0)]
    for purpose, drawn, first_entry, kept, rivals in choices:
        if purpose == DRAWING:
            winners = kept[kept["origin"] == way[ways.draws[way] <= drawn].max(initial=0)]
        else:
            winners = kept[np.isin(first_entry + np.arange(len(kept)), way)]
        if len(winners):
            inputs = np.empty((1 + len(rivals), INPUTS), np.float32)
            for table, row in zip([winners[0], *rivals], inputs, strict=True):
                write_inputs(network._replace(inputs=row), start, table)
            yield inputs.clip(-127, 127).astype(np.int8), purpose


def collect(deals: range) -> Iterator[Example]:
    """The examples from each of `deals` that a beam wins."""
    network = make_network(load_file(WEIGHTS))
    for start in (Game(deal).state for deal in deals):
        for width in WIDTHS:
            choices = record_choices(beam := MacroBeam(start, width, network))
            if beam.line is not None:
                yield from examples_of(beam, start, choices)
                break


def fit(examples: list[Example]) -> dict[str, NDArray[np.float32]]:
    """Minimise the cross-entropy of picking each winner from among its rivals."""
    torch.manual_seed(0)
    inputs, outputs = (torch.tensor(np.array(part)) for part in zip(*examples, strict=True))
    spread, mean = torch.std_mean(inputs[::7].flatten(0, 1).float(), 0)
    spread = spread.clamp(min=0.5)
    hidden, out = torch.nn.Linear(INPUTS, HIDDEN), torch.nn.Linear(HIDDEN, 2, bias=False)
    batches = [batch for _ in range(EPOCHS) for batch in torch.randperm(len(inputs)).split(BATCH)]
    optimizer = torch.optim.AdamW([*hidden.parameters(), out.weight], weight_decay=WEIGHT_DECAY)
    schedule = torch.optim.lr_scheduler.OneCycleLR(optimizer, LEARNING_RATE, len(batches))
    for batch in batches:
        values = out(hidden((inputs[batch] - mean) / spread).relu())
        loss = -values[range(len(batch)), :, outputs[batch]].log_softmax(1)[:, 0].mean()
        optimizer.zero_grad()
        loss.backward()
        optimizer.step()
        schedule.step()
    weight = hidden.weight / spread  # so that the solver need not scale its inputs
    tensors = {"hidden.weight": weight, "hidden.bias": hidden.bias - weight @ mean}
    return {name: t.detach().numpy() for name, t in (tensors | {"out.weight": out.weight}).items()}


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("file", type=Path, help="the weights to write")
    parser.add_argument("--deals", type=int, default=3000, help="how many training deals to search")
    arguments = parser.parse_args()

    claim(arguments.file, NETWORK)
    weights = fit(list(collect(TRAINING_DEALS[: arguments.deals])))
    write_output(arguments.file, NETWORK, save(weights))


if __name__ == "__main__":
    main()
