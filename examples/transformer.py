"""A network of one's own, a small transformer over the piles, trained by the kit's PPO.

The class is all that has to be written. The trainer applies the mask, and gives the run its curves,
checkpoints and validation. From this folder, the command line takes the class too:

    ft-gym train mini-ppo network.class=transformer:PileTransformer
"""

import argparse

import torch
from gymnasium.spaces import Box, Discrete
from torch import Tensor, nn

import agents
from agents.networks import Network
from ft_gym import Variant

# The `features` observation is a row of tokens, each of 12 codes below 26: docs/environment.md.
FIELDS, LEVELS = 12, 26
SHOWN = 3  # how many of a pile's tokens are read, from the top


class PileEmbedding(nn.Module):
    """Sums a learned vector for each code of a pile: `[..., tokens, FIELDS]` to `[..., width]`."""

    def __init__(self, tokens: int, width: int) -> None:
        super().__init__()
        self.vectors = nn.EmbeddingBag(tokens * FIELDS * LEVELS, width, mode="sum")
        nn.init.normal_(self.vectors.weight, std=0.05)
        self.register_buffer("offsets", torch.arange(tokens * FIELDS) * LEVELS)

    def forward(self, codes: Tensor) -> Tensor:
        rows = codes.flatten(-2) + self.offsets
        return self.vectors(rows.flatten(0, -2)).unflatten(0, rows.shape[:-1])


class PileTransformer(Network):
    """Attention between the columns, the waste and the table; a move is scored from its piles."""

    def __init__(
        self, observation_space: Box, action_space: Discrete, *, variant: Variant, width: int = 32
    ) -> None:
        super().__init__(observation_space, action_space)
        self.columns, self.depth = variant.columns, variant.depth
        self.embed_column = PileEmbedding(min(SHOWN, self.depth), width)
        self.embed_waste = PileEmbedding(SHOWN, width)
        self.embed_table = PileEmbedding(1, width)
        self.encoder = nn.TransformerEncoderLayer(
            width, nhead=2, dim_feedforward=2 * width, dropout=0, batch_first=True, norm_first=True
        )
        self.source, self.target = nn.Linear(width, width), nn.Linear(width, width)
        self.alone = nn.Linear(width, variant.ranks)  # going home, then each length of run
        self.value = nn.Sequential(nn.Linear(width, width), nn.ReLU(), nn.Linear(width, 1))

    def forward(self, observations: Tensor, masks: Tensor) -> tuple[Tensor, Tensor]:
        count, runs = self.columns, self.columns * self.depth
        tokens = observations.long().unflatten(1, (-1, FIELDS))
        piles = [
            self.embed_column(tokens[:, :runs].unflatten(1, (count, self.depth))[:, :, :SHOWN]),
            self.embed_waste(tokens[:, None, runs : runs + SHOWN]),
            self.embed_table(tokens[:, None, -1:]),
        ]
        hidden = self.encoder(torch.cat(piles, 1))  # [B, columns + 2, width]
        waste, table = count, count + 1
        alone = self.alone(hidden)
        pairs = self.source(hidden) @ self.target(hidden[:, :count]).mT / hidden.shape[2] ** 0.5
        other_column = ~torch.eye(count, dtype=torch.bool, device=hidden.device)
        logits = [  # in the order of the actions
            alone[:, table, :1],  # draw
            alone[:, waste, :1],  # waste to foundation
            pairs[:, waste],  # waste to a column
            alone[:, :count, 0],  # a column to a foundation
            pairs[:, :count][:, other_column],  # a column to another
            alone[:, :count, 1:].flatten(1),  # a run to an empty column
        ]
        return torch.cat(logits, 1), self.value(hidden.mean(1)).squeeze(1)


def main() -> None:
    parser = argparse.ArgumentParser(description="Train a transformer on `mini`.")
    parser.add_argument("--steps", type=int, default=300_000)
    parser.add_argument("--seed", type=int, default=0)
    parser.add_argument("--deals", default="test", help="the deals that the result is judged on")
    args = parser.parse_args()

    torch.set_num_threads(1)
    overrides = {
        "name": "transformer",
        "network.class": PileTransformer,
        "steps": args.steps,
        "seed": args.seed,
        "threads": 1,
        "ppo.num_envs": 128,
        "ppo.batch_size": 256,
        "ppo.learning_rate": 0.003,
        "validation.deals": "20001-20300",
    }
    run = agents.train("mini-ppo", overrides, verbose=True)
    print(agents.evaluate({"transformer": run, "greedy": "greedy"}, args.deals, auto_home="safe"))


if __name__ == "__main__":
    main()
