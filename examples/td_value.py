"""Drive ft-gym's search with a value network of your own, learned by TD(λ) on `mini`.

    python examples/td_value.py

`lookahead` searches each turn and offers its best positions to draw from, as `candidates`. The
network chooses among them, and learns the value of what it chose.
"""

import argparse
from collections import defaultdict

import numpy as np
import torch
from torch import Tensor, nn
from torch.nn.functional import binary_cross_entropy_with_logits

import agents
from ft_gym import functional
from ft_gym.functional import States

VARIANT, GAMES, TD_LAMBDA, BATCH, LEARNING_RATE = "mini", 256, 0.7, 256, 0.001
LEVELS = 26  # every code of `features-2` is below this
FIRST_TRAINING_DEAL = 10**9

Example = tuple[Tensor, ...]
searcher = agents.load("lookahead@100", variant=VARIANT)


class Value(nn.Module):
    """Corrects the search's own value, from a sum of one learned vector for each code."""

    def __init__(self, size: int, width: int = 32) -> None:
        super().__init__()
        self.vectors = nn.EmbeddingBag(size * LEVELS, width, mode="sum")
        nn.init.zeros_(self.vectors.weight)
        self.head = nn.Sequential(nn.Linear(width, width), nn.ReLU(), nn.Linear(width, 1))
        self.first_rows = torch.arange(size) * LEVELS

    def forward(self, codes: Tensor, priors: Tensor) -> Tensor:
        return priors + self.head(self.vectors(codes + self.first_rows)).squeeze(1)

    @torch.no_grad()
    def choose(self, states: States) -> tuple[agents.Candidates, np.ndarray, Example]:
        """The candidates, each game's best, and the codes, priors and values of those."""
        found = searcher.candidates(states, most=8)
        codes = torch.from_numpy(functional.observe(found.states, "features-2"))
        scores = self(codes, priors := torch.from_numpy(found.values))
        best = found.best(scores.numpy())
        return found, best, (codes[best], priors[best], scores[best].sigmoid())


class Player:
    """The agent: it follows the line to its choice, draws, and chooses again."""

    def __init__(self, value: Value) -> None:
        self.value, self.lines = value, defaultdict(list)

    def act_batch(self, turns: agents.TurnBatch) -> list[str | None]:
        lines = [self.lines[turn.game_id] for turn in turns]
        if idle := [index for index, line in enumerate(lines) if not line]:
            found, best, _ = self.value.choose(turns.states[idle])
            for index, stock in zip(best, found.states.stock_size[best], strict=True):
                lines[idle[found.games[index]]] += found.lines[index] + ["d"] * bool(stock)
        return [line.pop(0) if line else None for line in lines]


def play(value: Value, deals: range) -> Example:
    """The codes, priors and TD(λ) returns of the positions that some games draw from."""
    states, turns = functional.deal(deals, VARIANT), []
    for cards in states.stock[:, : states.variant.stock].T:  # the search never sees these
        found, best, example = value.choose(states)
        turns.append(example)
        states = functional.draw(found.states[best], cards)
    endings, won = searcher.candidates(states), states.won
    won[endings.games] = endings.states.won
    target, examples = torch.from_numpy(won).float(), []
    for codes, priors, values in reversed(turns):
        examples.append((codes, priors, target))
        target = TD_LAMBDA * target + (1 - TD_LAMBDA) * values
    return tuple(map(torch.cat, zip(*examples, strict=True)))


def train(rounds: int) -> Value:
    value = Value(functional.observe(functional.deal([1], VARIANT), "features-2").shape[1])
    optimizer = torch.optim.Adam(value.parameters(), fused=True)
    for number in range(rounds):
        first = FIRST_TRAINING_DEAL + number * GAMES
        codes, priors, targets = play(value, range(first, first + GAMES))
        optimizer.param_groups[0]["lr"] = LEARNING_RATE * (1 - number / rounds)
        for rows in torch.randperm(len(codes)).split(BATCH):
            loss = binary_cross_entropy_with_logits(value(codes[rows], priors[rows]), targets[rows])
            optimizer.zero_grad()
            loss.backward()
            optimizer.step()
    return value


def main() -> None:
    parser = argparse.ArgumentParser(description="Learn a value for the search on `mini`.")
    parser.add_argument("--rounds", type=int, default=30, help=f"of {GAMES} games each")
    parser.add_argument("--deals", default="test", help="the deals that the result is judged on")
    args = parser.parse_args()
    torch.manual_seed(0)
    entrants = {"td_value": Player(train(args.rounds)), "lookahead": "lookahead"}
    print(agents.evaluate(entrants, args.deals, variant=VARIANT))


if __name__ == "__main__":
    main()
