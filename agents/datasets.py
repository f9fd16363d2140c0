"""Played games as a Minari dataset, for offline RL and imitation."""

import contextlib
import os
import re
import tempfile
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import Any

import gymnasium
import minari
import numpy as np
from minari.data_collector import EpisodeBuffer
from minari.dataset.minari_dataset import parse_dataset_id
from minari.dataset.minari_storage import MinariStorage
from minari.namespace import create_namespace, list_local_namespaces
from minari.storage import get_dataset_path

import ft_gym
from agents._jobs.pool import Pool, batches
from agents.evaluation.contest import Contest
from agents.evaluation.job import play_batches
from ft_gym._errors import InputError, quote
from ft_gym._files import naming
from ft_gym.formats.records import MAX_GAME_MOVES
from ft_gym.rules.deals import DEAL_SETS, deal_label
from ft_gym.rules.variants import DEFAULT_VARIANT, ENVIRONMENT_IDS, Rules

DATASET_FORMAT = 1

_EPISODES_AT_ONCE = 64
_HDF5_OVERHEAD = 64 << 10  # more than the bytes of HDF5's indexes, for an episode or a new file
_COLUMN = re.compile(r"(?<![x\d])\d+")


@dataclass(frozen=True)
class Contents:
    """The environment's arguments that a dataset is recorded under, and which games it keeps.

    It may hold test deals only with `test_deals`, and is then marked as holding them.
    """

    observation: str = "state"
    reward: str = "cards"
    stock: str = "hidden"
    wins_only: bool = False
    test_deals: bool = False


def _environment(rules: Rules, contents: Contents) -> gymnasium.Env:
    """`auto_home` is off and the mask is `legal`, as any agent's line can be played under those."""
    return gymnasium.make(
        ENVIRONMENT_IDS.get(rules.variant.name, ENVIRONMENT_IDS[DEFAULT_VARIANT]),
        variant=rules.variant.name,
        capacity=rules.capacity,
        observation=contents.observation,
        reward=contents.reward,
        stock=contents.stock,
        max_episode_steps=MAX_GAME_MOVES,
    )


def _actions(game: Any, line: Sequence[str]) -> Iterator[int]:
    """The action for each move, to be played before the next is asked for.

    A line may put a run into any empty column, and an action puts it into the leftmost. From then
    on those two columns have swapped names.
    """
    names: dict[str, str] = {}
    for move in line:
        renamed = _COLUMN.sub(lambda column: names.get(column[0], column[0]), move)
        action = game.action_of(renamed)
        if "x" in move and (played := game.move_of(action)) != renamed:
            meant, taken = _COLUMN.findall(renamed)[1], _COLUMN.findall(played)[1]
            owners = {new: old for old, new in names.items()}
            names[owners.get(meant, meant)], names[owners.get(taken, taken)] = taken, meant
        yield action


def record_episode(env: gymnasium.Env, deal: int, line: Sequence[str]) -> EpisodeBuffer:
    """Play a line in the environment. A game given up with moves left ends as truncated."""
    observation, info = env.reset(options={"deal": deal})
    observations, masks, steps = [observation], [info["action_mask"]], []
    for action in _actions(env.unwrapped, line):
        observation, reward, terminated, _, info = env.step(action)
        observations.append(observation)
        masks.append(info["action_mask"])
        steps.append((action, reward, terminated))
    actions, rewards, terminations = map(np.array, zip(*steps, strict=True))
    truncations = np.zeros_like(terminations)
    truncations[-1] = not terminations[-1]
    return EpisodeBuffer(
        options={"deal": deal_label(deal)},
        observations=np.stack(observations),
        actions=actions,
        rewards=rewards,
        terminations=terminations,
        truncations=truncations,
        infos={"action_mask": np.stack(masks)},
    )


def _metadata(dataset_id: str, contest: Contest, test_deals: int) -> dict[str, Any]:
    (entrant,) = contest.entrants
    sees_stock = entrant.spec.sees_stock
    sight = "seeing" if sees_stock else "without seeing"
    return {
        "dataset_id": dataset_id,
        "minari_version": minari.__version__,
        "algorithm_name": entrant.name,
        "description": f"Games of {contest.rules.variant.name} that {entrant.name} played, "
        f"{sight} the stock. infos['action_mask'] holds the legal actions of each observation."
        + f" It holds {test_deals:,} test deals: do not train on it."
        * bool(test_deals),
        "requirements": [f"ft-gym>={ft_gym.__version__}"],
        "ft_gym": {
            "format": DATASET_FORMAT,
            "release": ft_gym.__version__,
            "sees_stock": sees_stock,
            "test_deals": test_deals,
            **contest.job(),
        },
    }


def _most_bytes(episode: EpisodeBuffer) -> int:
    """HDF5 pads each array to whole chunks, which can double it."""
    arrays = episode.observations, episode.infos["action_mask"], episode.actions, episode.rewards
    return _HDF5_OVERHEAD + 2 * sum(array.nbytes for array in arrays)


def _check_room(folder: Path, size: int) -> None:
    """Raise `OSError` unless the data can grow by `size` bytes. HDF5 crashes on a full disk."""
    written = sum(file.stat().st_size for file in folder.rglob("*.hdf5"))
    with tempfile.TemporaryFile(dir=folder) as trial:
        trial.seek(written)  # so that a limit on the size of one file shows too
        trial.write(bytes(size))


def export_dataset(
    dataset_id: str, contest: Contest, contents: Contents, pool: Pool, journal: Path | None = None
) -> dict[str, Any]:
    """Write one agent's games where Minari looks for datasets: all of them, or nothing.

    Args:
        dataset_id: Minari's name for the dataset, such as `ft-gym/planner-v0`.
        contest: One entrant and its deals.
        contents: What to record.
        pool: Where the games are played.
        journal: A file that keeps the games, so that a stopped export resumes.

    Returns:
        The row that `ft-gym export --json` prints.
    """
    try:
        namespace, _, _ = parse_dataset_id(dataset_id)
    except (ValueError, TypeError):  # the latter is how Minari refuses an id with no version
        shown = quote(dataset_id)
        raise InputError(f"A dataset's id looks like ft-gym/planner-v0, not {shown}.") from None
    held_out = sum(deal in DEAL_SETS["test-10k"] for deal in contest.deals)
    if held_out and not contents.test_deals:
        raise InputError(
            f"Nothing may be trained on test deals, and {held_out:,} of these are; choose others, "
            "or give --holds-test-deals to mark the dataset as one for testing."
        )
    folder = get_dataset_path(dataset_id)
    if folder.exists():
        raise InputError(f"The dataset {folder} exists; raise the version at the end of its id.")
    env, cards = _environment(contest.rules, contents), contest.rules.variant.cards
    wins = 0
    games = play_batches(contest, pool, journal, all_lines=True)
    with (
        tempfile.TemporaryDirectory(prefix=".partial-", dir=get_dataset_path()) as scratch,
        contextlib.closing(games),
    ):
        draft = Path(scratch, "dataset").resolve()  # Minari cannot write to a relative path
        with naming(folder):
            draft.mkdir()
            _check_room(draft, _HDF5_OVERHEAD)
            spaces = env.observation_space, env.action_space
            storage = MinariStorage.new(draft / "data", *spaces, env.spec, "hdf5")
            storage.update_metadata(_metadata(dataset_id, contest, held_out))
        for _, deals, played in games:
            wins += played["home"].count(cards)
            recorded = (
                record_episode(env, deal, line.split())
                for deal, home, line in zip(deals, played["home"], played["lines"], strict=True)
                if line and (home == cards or not contents.wins_only)
            )
            for some in batches(recorded, _EPISODES_AT_ONCE):
                with naming(folder):
                    _check_room(draft, sum(map(_most_bytes, some)))
                    storage.update_episodes(some)
        episodes, steps = int(storage.total_episodes), int(storage.total_steps)
        if not episodes:
            raise InputError(
                f"{contest.entrants[0].name} won none of the {len(contest.deals):,} deals, "
                "so there is nothing to export."
            )
        if namespace and namespace not in list_local_namespaces():
            create_namespace(namespace)
        os.rename(draft, folder)
    return {
        "format": DATASET_FORMAT,
        "dataset": dataset_id,
        "folder": str(folder),
        "deals": len(contest.deals),
        "episodes": episodes,
        "wins": wins,
        "steps": steps,
    }
