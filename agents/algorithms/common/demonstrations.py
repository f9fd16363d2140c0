"""A teacher's games, turned into examples for a network to imitate."""

from collections.abc import Sequence

import numpy as np

from agents.players.playing import play_deals
from agents.players.registry import SOLVER, AgentSpec, load_player
from agents.players.solving import SolverPlayer
from agents.runs.config import Config
from agents.runs.held_out import experience_of
from agents.runs.weights import Arrays, Experience
from ft_gym._errors import InputError
from ft_gym._jit import kernel
from ft_gym.envs.batch import Batch
from ft_gym.formats.files import iter_games
from ft_gym.formats.starts import Starts, opening
from ft_gym.mdp.actions import action_count, action_of
from ft_gym.mdp.masks import TRAIL_SIZE, Mask, Trail, fill_mask
from ft_gym.mdp.transitions import apply_with_trail
from ft_gym.rules.moves import MAX_MOVES, NO_MOVE, Moves, automatic_move
from ft_gym.rules.notation import parse_move
from ft_gym.rules.state import STATE_SIZE, WASTE_SIZE, State, copy_state, empty_state

MAX_GAMES = 100_000  # in a file to learn from

Played = tuple[State, Moves]  # a first position, and a line with its automatic moves


@kernel
def _record_decisions(
    state: State, trail: Trail, line: Moves, options: Moves, out: tuple[State, Mask, Moves]
) -> int:
    """Replay a line, recording each position where the useful mask had its move among others."""
    (states, masks, actions), count = out, 0
    for move in line:
        if automatic_move(state) == NO_MOVE:
            choices = fill_mask(state, trail, True, options, masks[count])
            actions[count] = action_of(state, int(move))
            if choices > 1 and masks[count, actions[count]]:
                copy_state(state, states[count])
                count += 1
        apply_with_trail(state, trail, int(move), True)
    return count


def examples_of(config: Config, games: Sequence[Played]) -> Arrays:
    """The decisions in some games: `observations`, `masks` and `actions`."""
    room, used = sum(len(moves) for _, moves in games), 0
    states, actions = np.empty((room, STATE_SIZE), np.int8), np.empty(room, np.int16)
    masks = np.empty((room, action_count(config.env.rules.variant)), np.int8)
    for start, moves in games:
        used += _record_decisions(
            start.copy(),
            np.zeros(TRAIL_SIZE, np.uint64),
            moves,
            np.empty(MAX_MOVES, np.int16),
            (states[used:], masks[used:], actions[used:]),
        )
    observations = Batch(1, **config.env.arguments()).observe(states[:used])
    return {"observations": observations, "masks": masks[:used], "actions": actions[:used]}


def demonstrate(config: Config, teacher: AgentSpec, deals: Sequence[int]) -> Arrays:
    """A teacher's decisions on some deals. The solver has none where it finds no win."""
    rules, starts = config.env.rules, config.env.loaded_starts()
    is_solver = teacher.kind == SOLVER
    player = SolverPlayer(positions=config.settings.solver_positions) if is_solver else None
    outcomes = play_deals(player or load_player(teacher, rules), rules, deals, config.seed, starts)
    games = [(opening(rules, game.deal, starts, config.seed), game.moves) for game in outcomes]
    return examples_of(config, games)


def read_games(config: Config, path: str) -> tuple[list[Played], Experience]:
    """The games of a file, under the config's house rules, and the experience that they give."""
    rules, games, deals, starts = config.env.rules, [], [], []
    for number, game in enumerate(iter_games(path), 1):
        if game.variant.shape != rules.variant.shape:
            raise InputError(
                f"Game {number} in {path} is of {game.variant.name}, not {rules.variant.name}."
            )
        if number > MAX_GAMES:
            raise InputError(f"{path} has more than {MAX_GAMES:,} games to learn from.")
        start = game.start.state
        start[:WASTE_SIZE] = empty_state(rules)[:WASTE_SIZE]
        games.append((start, np.array(list(map(parse_move, game.line)), np.int16)))
        if game.deal and np.array_equal(start, opening(rules, game.deal)):
            deals.append(str(game.deal))
        else:
            starts.append((start, game.stock_known, game.deal))
    learned = Experience(deals=[", ".join(deals)] if deals else [])
    if starts:
        states, known, labels = zip(*starts, strict=True)
        learned |= experience_of(Starts(np.array(states), np.array(known), list(labels)))
    return games, learned
