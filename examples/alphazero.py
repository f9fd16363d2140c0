"""Gumbel AlphaZero with exact chance nodes: a network learns from its own search, and plays by it.

`Search` is an agent that is made from a network. `AlphaZero` is an algorithm that has it play the
training games, and teaches the network the policy and the values that it finds. The config's
`agent.class` then has validation, evaluation and hints play through the same search.

Between two draws nothing is hidden, so the tree branches on moves alone. A draw is a leaf, worth
the network's mean over every card that could come, by its odds. The stock's order is never used.

Papers:
    - Danihelka et al. (2022), Policy improvement by planning with Gumbel, ICLR.
    - Antonoglou et al. (2022), Planning in Stochastic Environments with a Learned Model, ICLR.
"""

import argparse
from typing import Any

import numpy as np
import torch
from numpy.typing import NDArray
from torch.nn.functional import binary_cross_entropy_with_logits, cross_entropy

import agents
from agents.networks import Network
from ft_gym import functional as F

Array = NDArray[Any]

DRAW = 0  # the action
UNTRIED, LEAF = 0, -1  # in place of the node that an edge leads to
CONSOLATION = 0.25  # the most that a loss is worth, a win being 1
MOVE_COST = 0.004  # without one, the noise of the values makes shuffling runs beat drawing
VALUE_SCALE = 50  # how many logits a whole win is worth, before any visit: the paper's c_visit
CONSIDERED = 4  # the most actions that sequential halving starts with


def softmax(logits: Array) -> Array:
    return torch.from_numpy(logits).softmax(-1).numpy()


def outcome(states: F.States) -> Array:
    """What each game is worth if it ends here, `[B]`."""
    return np.where(states.won, 1.0, CONSOLATION * states.home / states.variant.cards)


def halving_schedule(actions: int, simulations: int) -> list[int]:
    """For each simulation, how many visits the root's action must have had to be its turn."""
    visits: list[int] = []
    level, rounds = 0, max(int(np.ceil(np.log2(actions))), 1)
    while len(visits) < simulations:
        for _ in range(max(simulations // (rounds * actions), 1)):
            visits, level = visits + [level] * actions, level + 1
        actions = max(actions // 2, min(actions, 2))
    return visits[:simulations]


class Trees:
    """A search tree for each of a batch of positions. Simulation n adds at most node n."""

    def __init__(self, network: Network, roots: F.States, simulations: int) -> None:
        self.network, self.count = network, len(roots)
        logits, values = self.judge(roots)
        nodes = (self.count, 1 + simulations)
        # By tree and node, and then for each edge by its action.
        self.states = np.empty((*nodes, np.asarray(roots[0]).size), np.int8)
        self.values = np.empty(nodes, np.float32)
        self.logits = np.empty((*nodes, logits.shape[1]), np.float32)
        self.visits, self.totals = np.zeros((2, *self.logits.shape), np.float32)
        self.children = np.full(self.logits.shape, UNTRIED, np.int16)
        self.states[:, 0], self.values[:, 0], self.logits[:, 0] = np.asarray(roots), values, logits

    @torch.no_grad()
    def judge(self, states: F.States) -> tuple[Array, Array]:
        """The network's logits, which are -inf for a move that is not useful, and its values."""
        masks, network = F.mask(states, "useful"), self.network
        observations = network.as_observations(F.observe(states, "features"))
        logits, values = (part.cpu() for part in network(observations, network.as_masks(masks)))
        values = np.where(masks.any(1), values.sigmoid().numpy(), outcome(states))
        return np.where(masks, logits.numpy(), -np.inf), values

    @torch.no_grad()
    def value_of_drawing(self, states: F.States) -> Array:
        """The mean value after the next card, over all that could come."""
        rows, suits, ranks = np.nonzero(unseen := states.unseen)
        after = F.draw(states[rows], 16 * suits + ranks + 1)
        values = self.network.values(F.observe(after, "features")).sigmoid().cpu().numpy()
        if len(last := np.flatnonzero(after.stock_size == 0)):  # only these games can be over
            values[last] = self.judge(after[last])[1]
        return np.bincount(rows, values * unseen[rows, suits, ranks]) / states.stock_size

    def improved(self, tree: Array, node: Array | int) -> tuple[Array, Array]:
        """The logits of the improved policy, and the actions' values. Untried, it is the node's."""
        visits, totals = self.visits[tree, node], self.totals[tree, node]
        mean = (self.values[tree, node] + totals.sum(1)) / (1 + visits.sum(1))
        values = np.where(visits > 0, totals / np.maximum(visits, 1), mean[:, None])
        scale = VALUE_SCALE + visits.max(1, keepdims=True)
        return self.logits[tree, node] + scale * values, values

    def expand(self, tree: Array, node: Array, action: Array, new: int) -> Array:
        """Try an edge in some trees for the first time, and return its values."""
        states, values = F.States(self.states[tree, node]), np.empty(len(tree), np.float32)
        self.children[tree, node, action] = LEAF
        if len(draws := np.flatnonzero(action == DRAW)):
            values[draws] = self.value_of_drawing(states[draws])
        if len(moves := np.flatnonzero(action != DRAW)):
            after, tree = F.step(states[moves], action[moves]), tree[moves]
            self.logits[tree, new], values[moves] = self.judge(after)
            self.states[tree, new], self.values[tree, new] = np.asarray(after), values[moves]
            goes_on = self.logits[tree, new].max(1) > -np.inf
            self.children[tree, node[moves], action[moves]] = np.where(goes_on, new, LEAF)
        return values

    def simulate(self, action: Array, new: int) -> None:
        """Walk down from each root by its `action`, to a leaf or an untried edge, and back up."""
        tree, node, path = np.arange(self.count), np.zeros(self.count, np.int16), []
        last_node, last_action = node.copy(), action.copy()
        while len(tree):
            path.append((tree, node, action))
            last_node[tree], last_action[tree] = node, action
            child = self.children[tree, node, action]
            tree, node = tree[child > 0], child[child > 0]
            # Below the root, visits are kept in step with the improved policy.
            visits, policy = self.visits[tree, node], softmax(self.improved(tree, node)[0])
            lag = policy - visits / (1 + visits.sum(1, keepdims=True))
            action = np.where(self.logits[tree, node] > -np.inf, lag, -np.inf).argmax(1)
        edges = np.arange(self.count), last_node, last_action
        values = self.totals[edges] / np.maximum(self.visits[edges], 1)
        if len(tree := np.flatnonzero(self.children[edges] == UNTRIED)):
            values[tree] = self.expand(tree, last_node[tree], last_action[tree], new)
        for edge in reversed(path):
            values[edge[0]] -= MOVE_COST * (edge[2] != DRAW)
            self.visits[edge] += 1
            self.totals[edge] += values[edge[0]]


class Search:
    """Plays the action that is left after sequential halving. The config's `agent.class`."""

    def __init__(self, network: Network, simulations: int = 32) -> None:
        self.network, self.simulations = network, simulations
        counts = range(1, CONSIDERED + 1)
        self.schedules = np.array([halving_schedule(count, simulations) for count in counts])

    def __call__(self, roots: F.States, noise: Array | float = 0.0) -> tuple[Array, Array, Array]:
        """The action `[B]`, the improved policy `[B, actions]` and the value `[B]` of each root."""
        trees, every = Trees(self.network, roots, self.simulations), np.arange(len(roots))
        visits, choices = trees.visits[:, 0], np.isfinite(trees.logits[:, 0]).sum(1)

        def best_with(wanted: Array) -> Array:
            scores = trees.improved(every, 0)[0] + noise
            return np.where(visits == wanted[:, None], scores, -np.inf).argmax(1)

        for number, wanted in enumerate(self.schedules[choices.clip(1, CONSIDERED) - 1].T, 1):
            trees.simulate(best_with(wanted), number)
        logits, values = trees.improved(every, 0)
        return best_with(visits.max(1)), softmax(logits), (softmax(logits) * values).sum(1)

    def act_batch(self, turns: agents.TurnBatch) -> Array:
        return self(turns.states)[0]


class AlphaZero(agents.Learner):
    """Plays a few steps of many games by the search, and learns from them. A step is a move."""

    class Settings(agents.Learner.Settings):
        num_envs: int = 1024
        n_steps: int = 6
        simulations: int = 8
        td_lambda: float = 0.5
        n_epochs: int = 3
        batch_size: int = 512
        learning_rate: float = 0.003

    section = "alphazero"
    learns_from_reward = False

    def setup(self) -> None:
        self.network = self.make_network()
        self.env = self.make_env(self.settings.num_envs)
        self.optimizer = torch.optim.AdamW(self.network.parameters(), weight_decay=0.05, fused=True)

    def play(self) -> list[torch.Tensor]:
        """Observations, masks, the search's policies, and TD(λ) returns of its values."""
        search, steps = Search(self.network, self.settings.simulations), []
        self.network.eval().freeze()
        for _ in range(self.settings.n_steps):
            states, seen, masks = self.env.states, self.env.observe(), self.env.action_masks()
            actions, policies, values = search(states, self.rng.gumbel(size=masks.shape))
            steps.append((seen, masks, policies, values, self.env.step(actions)[2]))
        self.network.train().freeze(False)
        observations, masks, policies, returns, ended = map(np.array, zip(*steps, strict=True))
        # The search has seen the end of a game, so its value stands there.
        for step in reversed(range(len(steps) - 1)):
            later = self.settings.td_lambda * ~ended[step]
            returns[step] += later * (returns[step + 1] - returns[step])
        arrays = observations, masks, policies, returns
        return [torch.as_tensor(array, device=self.device).flatten(0, 1) for array in arrays]

    def advance(self) -> dict[str, float]:
        examples, settings = self.play(), self.settings
        self.anneal(self.optimizer, settings.learning_rate)
        for _ in range(settings.n_epochs):
            for batch in torch.randperm(len(examples[0])).split(settings.batch_size):
                observations, masks, policies, returns = (part[batch] for part in examples)
                logits, values = self.network(observations, masks)
                loss = cross_entropy(logits.masked_fill(~masks, -1e9), policies)
                loss = loss + 4 * binary_cross_entropy_with_logits(values, returns.float())
                self.optimizer.zero_grad()
                loss.backward()
                self.optimizer.step()
        self.steps += len(examples[0])
        return {"train/loss": loss.item()}


def main() -> None:
    parser = argparse.ArgumentParser(description="Train Gumbel AlphaZero on `mini`.")
    parser.add_argument("--steps", type=int, default=3_000_000)
    parser.add_argument("--simulations", type=int, default=32, help="for each move of real play")
    parser.add_argument("--seed", type=int, default=0)
    parser.add_argument("--deals", default="test", help="the deals that the result is judged on")
    parser.add_argument("rivals", nargs="*", default=["greedy"], help="such as runs/mini-ppo")
    args = parser.parse_args()

    config = {
        "name": "alphazero",
        "algorithm": AlphaZero,
        "agent": {"class": Search, "args": {"simulations": args.simulations}},
        "steps": args.steps,
        "seed": args.seed,
        "threads": 1,
        "env": {"variant": "mini", "skip_forced": False},  # the search meets forced moves too
        "validation": {"deals": "20001-20300", "times": 2},
    }
    run = agents.train(config, verbose=True)
    # A weights file by itself plays as the bare network.
    entrants = {"alphazero": run, "its network": run.best_weights()}
    results = agents.evaluate(entrants | {name: name for name in args.rivals}, args.deals)
    print(results)


if __name__ == "__main__":
    main()
