"""Determinised Monte Carlo tree search on the functional core, for many games at once.

The order of the stock is hidden, so each decision guesses it several times. Each guess is a game
with nothing hidden, and gets a UCT tree of its own. The trees of every guess of every game grow in
step, so that one call of `step` serves them all. Nothing is learned: a move is rewarded by how far
it lowers a hand-written cost.
"""

import argparse

import numpy as np
from numpy.typing import NDArray

import agents
from ft_gym import functional as F

EXPLORATION = 14  # UCT's constant, on the scale of the cost
DISCOUNT = 0.95  # of two lines with the same gains, the one that takes them sooner is better
UNTRIED = 1e9  # a score that puts an edge before all those that have been tried


def cost(states: F.States) -> NDArray[np.int64]:
    """How much is still in the way of a win, `[B]`."""
    cards = states.columns  # [B, columns, height]; the cards of a suit are numbered in a row
    ranks, present = F.rank(cards), cards > 0
    out_of_sequence = present[:, :, 1:] & (cards[:, :, 1:] + 1 != cards[:, :, :-1])
    over_a_lower_rank = ranks[:, :, 1:] > np.minimum.accumulate(ranks, axis=2)[:, :, :-1]
    return (
        7 * (states.waste_size - states.empty_columns)
        + 5 * states.stock_size
        + 2 * (out_of_sequence * (1 + over_a_lower_rank)).sum((1, 2))
        + present.sum((1, 2))
    )


def search(roots: F.States, simulations: int) -> NDArray[np.float32]:
    """Grow a tree from each state. Returns the best return found after each action, `[B, A]`."""
    trees, actions = F.mask(roots, "useful").shape
    # For each edge, by tree, node and action. Node 0 is the root, and simulation n adds node n.
    shape = (trees, simulations + 1, actions)
    children, visits = np.zeros(shape, np.int16), np.zeros(shape, np.int16)
    values = np.full(shape, -np.inf, np.float32)
    root_costs = cost(roots)

    for simulation in range(1, simulations + 1):
        # Walk down every tree until it takes an edge that is new, or its game ends.
        states, costs, path = roots, root_costs, []
        tree, node = np.arange(trees), np.zeros(trees, np.int16)
        while len(tree):
            mask, tried = F.mask(states, "useful"), visits[tree, node]
            bonus = EXPLORATION * np.sqrt(np.log1p(tried.sum(1, keepdims=True)) / (tried + 1))
            scores = np.where(tried > 0, values[tree, node] + bonus, UNTRIED)
            action, ended = np.where(mask, scores, -np.inf).argmax(1), ~mask.any(1)
            states = F.step(states, np.where(ended, -1, action))  # -1 leaves a state as it is
            before, costs = costs, cost(states)
            path.append((tree, node, action, before - costs))

            child = children[tree, node, action]
            new = (child == 0) & ~ended
            children[tree[new], node[new], action[new]] = simulation
            on = child > 0
            tree, node, states, costs = tree[on], child[on], states[on], costs[on]

        # Back up. A guess leaves nothing to chance, so an edge is worth the best line through it.
        returns = np.zeros(trees)
        for tree, node, action, reward in reversed(path):
            returns[tree] = reward + DISCOUNT * returns[tree]
            visits[tree, node, action] += 1
            values[tree, node, action] = np.maximum(values[tree, node, action], returns[tree])
    return values[:, 0]


class DeterminisedSearch:
    """Plays the action that is best on average over the guesses."""

    def __init__(self, guesses: int, simulations: int) -> None:
        self.guesses, self.simulations = guesses, simulations

    def act_batch(self, turns: agents.TurnBatch) -> NDArray[np.int64]:
        masks = turns.masks("useful")
        actions = masks.argmax(1)
        if choosing := np.flatnonzero(masks.sum(1) > 1).tolist():  # a forced move needs no search
            # A turn's own generator makes its move the same whichever games share the batch.
            roots = [F.resample(turns.states[[i] * self.guesses], turns[i].rng) for i in choosing]
            values = search(F.concatenate(roots), self.simulations)
            actions[choosing] = values.reshape(len(choosing), self.guesses, -1).mean(1).argmax(1)
        return actions


def main() -> None:
    parser = argparse.ArgumentParser(description="Play `mini` by tree search.")
    parser.add_argument("--guesses", type=int, default=2, help="orders of the stock for a decision")
    parser.add_argument("--simulations", type=int, default=24, help="for each guess")
    parser.add_argument("--deals", default="test", help="the deals to play")
    args = parser.parse_args()

    entrants = {"mcts": DeterminisedSearch(args.guesses, args.simulations), "greedy": "greedy"}
    print(agents.evaluate(entrants, args.deals, variant="mini", auto_home="safe"))


if __name__ == "__main__":
    main()
