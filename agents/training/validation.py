"""Plays a run's fixed deals with its present weights, on all the cores that the run has."""

from collections.abc import Sequence
from functools import partial
from typing import Any

from agents.algorithms import Learner
from agents.players.playing import play_deals
from agents.players.registry import weights_player
from agents.runs.weights import Label, Weights
from agents.training.replicas import Replicas
from ft_gym.rules.deals import parse_deals

_Results = list[tuple[bool, int]]  # whether each game was won, and its cards home


def play_validation(weights: Weights, budget: str | None, deals: Sequence[int]) -> _Results:
    """Play deals just as an evaluation of these weights would."""
    player = weights_player(weights, "the run", budget)
    return [(game.won, game.home) for game in play_deals(player, weights.label.rules, deals)]


def _play_share(learner: Learner, label: Label) -> _Results:
    team = learner.team
    deals = parse_deals(learner.config.validation.deals)[team.rank :: team.size]
    play = partial(
        play_validation, Weights(label, learner.get_weights()), learner.validation_budget
    )
    with learner.seeded():
        if team.pool is None:
            return play(deals)
        count = min(team.pool.size, len(deals))
        parts = learner.map(play, [deals[part::count] for part in range(count)])
    return [game for part in parts for game in part]


def validate(replicas: Replicas, label: Label) -> dict[str, Any]:
    """The `wins`, `deals`, `win_rate` and `mean_home` of a row of the run's curve."""
    games = [game for share in replicas.call(_play_share, label) for game in share]
    wins = sum(won for won, _ in games)
    return {
        "wins": wins,
        "deals": len(games),
        "win_rate": wins / len(games),
        "mean_home": sum(home for _, home in games) / len(games),
    }
