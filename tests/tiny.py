"""Runs and positions small enough to make in a moment."""

from collections import Counter

import numpy as np

from agents.planner.plans import spell_route
from agents.players.registry import resolve
from agents.runs.config import load_config
from ft_gym import Game
from ft_gym.rules.moves import NO_MOVE
from ft_gym.rules.notation import move_name
from ft_gym.search.evaluator import make_evaluator
from ft_gym.search.lines import LINE_SIZE, MOVE_ROOM, spell_move
from ft_gym.search.tables import write_position

_SETTINGS = {
    "ppo": {"num_envs": 32, "n_steps": 8, "batch_size": 128},
    "dqn": {"num_envs": 16, "buffer_size": 4000, "learning_starts": 128, "batch_size": 32},
    "planner": {"games": 8, "first_positions": 20, "last_positions": 30, "batch_size": 64},
    "distil": {"games": 8, "teacher": "lookahead@30", "batch_size": 64, "replay_ratio": 1},
    "dagger": {"num_envs": 16, "teacher": "lookahead@30", "batch_size": 64, "replay_ratio": 1},
}


def tiny_config(algorithm="ppo", *overrides):
    values = {
        "name": algorithm,
        "algorithm": algorithm,
        "steps": 1024,
        "threads": 1,
        "device": "cpu",
        "env": {"variant": "mini"},
        "network": {"width": 32},
        "validation": {"deals": "20001-20020", "times": 2},
        "compare": {"deals": "1-10", "solver_deals": 3},
        algorithm: _SETTINGS[algorithm],
    }
    return load_config(values, overrides)


def tiny_learner(algorithm="ppo", *overrides):
    config = tiny_config(algorithm, *overrides)
    return config.learner(config)


def layout(columns, waste="", foundations="", variant="mini", rest="stock", **rules):
    """A position from piles of text. The other cards are unseen, or `rest="waste"` buries them."""
    position = {
        "variant": variant,
        "columns": [column.split() for column in columns],
        "waste": waste.split(),
        "foundations": foundations.split(),
        **rules,
    }
    if rest == "waste":
        others = Game.from_position(position).resample_stock(0).position()["stock"]
        position |= {"waste": others + position["waste"], "stock": []}
    return position


def midgame(deal, draws, variant="forty-thieves", **rules):
    """A deal after some draws, with every card that can go home or onto a card taken there."""
    game = Game(deal, variant, **rules)
    made = Counter()
    while made["d"] < draws:
        move = max(game.legal_moves(), key=lambda move: ("f" in move, "w" in move, move == "d"))
        game.play(move)
        made[move] += 1
    return game


def spell_line(state, moves):
    """The line that the search's `moves` stand for, starting from `state`, which is left alone."""
    state, room, line = state.copy(), np.empty(MOVE_ROOM, np.int16), []
    for move in (NO_MOVE, *moves):
        line += room[: spell_move(state, int(move), room, 0)].tolist()
    return line


def shipped_evaluator(rules):
    return make_evaluator(rules.variant, resolve("planner").weights_for(rules).arrays)


def position_of(tree, node):
    write_position(tree.start, tree.tables[node], state := tree.start.copy())
    return state


def played(game, tree, route, steps):
    """A copy of a game with the first steps of a route made in it, each checked by the rules."""
    line, game = np.zeros(LINE_SIZE, np.int16), game.copy()
    spell_route(tree, route, -1, steps, game.state.copy(), line)
    game.play_line([move_name(move) for move in line[: line.argmin()].tolist()])
    return game
