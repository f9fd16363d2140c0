"""The one module that knows how the files of earlier releases differ from today's.

Each reader passes what it has parsed through a function here, and then knows only today's format.
The data has not been checked yet, so whatever is not recognised comes back as it is.
"""

import sqlite3
from collections.abc import Collection, Mapping
from typing import Any

import numpy as np

# Configs and sweeps of format 1 stored these settings under other names.
_STORED_AS = {
    "ppo.games": "ppo.num_envs",
    "ppo.rollout": "ppo.n_steps",
    "ppo.epochs": "ppo.n_epochs",
    "ppo.entropy": "ppo.ent_coef",
    "ppo.value_weight": "ppo.vf_coef",
    "dqn.games": "dqn.num_envs",
    "dqn.target_update": "dqn.target_update_interval",
    "dqn.first_epsilon": "dqn.exploration_initial_eps",
    "dqn.last_epsilon": "dqn.exploration_final_eps",
    "dqn.gap": "dqn.action_gap",
    "planner.first_trace": "planner.first_lambda",
    "planner.last_trace": "planner.last_lambda",
    "planner.reuse": "planner.replay_ratio",
    "planner.averaging": "planner.ema_decay",
    "distil.reuse": "distil.replay_ratio",
}
# A config could use those names in any table that had the setting, and these too.
_SPELLINGS = {old.partition(".")[2]: new.partition(".")[2] for old, new in _STORED_AS.items()}
_SPELLINGS |= {"lr": "learning_rate", "n_envs": "num_envs", "total_timesteps": "steps"}
# The settings that an old sweep may lack, with the values that it then ran under.
_LEFT_OUT: dict[str, dict[str, Any]] = {
    "ppo": {"muon_factor": 0, "weight_decay": 0, "sample_fraction": 1},
    "dqn": {"muon_factor": 0, "weight_decay": 0, "q_lambda": 1, "centre": "mean"}
    | {"advantage_scale": 1, "advantage_weight": 1},
    "planner": {"muon_factor": 0, "rival_rate": 0, "rival_turns": 3, "rival_weight": 3}
    | {"decided_share": 1, "waits": False},
}
_NO_LONGER_IN_A_SWEEP = ("name", "threads", "device", "checkpoint_seconds", "compare")
_SEARCH = "search of "
# A planner once read `features-1`. It had 12 of today's 16 fields, each of 26 levels, and lacked
# class 9, that of the waste's deepest cards, whose family is 1.
_OLD_ROWS, _ROWS, _DEEP_WASTE, _WASTE_FAMILY = 12 * 26, 16 * 26, 9, 1


def upgrade_config(values: Mapping[str, Any], from_file: bool) -> tuple[Mapping[str, Any], bool]:
    """A config's tables, and whether its keys still need `upgrade_setting`.

    A file that was written by hand seldom states its format, so it may have old keys too.
    """
    if values.get("format") != 1:
        return values, from_file and "format" not in values
    tables = {
        name: {key: _upgrade_value(f"{name}.{key}", value) for key, value in table.items()}
        for name, table in values.items()
        if isinstance(table, dict)
    }
    return {**values, **tables, "format": 2}, True


def _upgrade_value(key: str, value: Any) -> Any:
    """A value that a run or a sweep stored. It had no space after the commas in its deals."""
    if key in ("env.deals", "validation.deals", "compare.deals") and isinstance(value, str):
        return ", ".join(part.strip() for part in value.split(","))
    return value


def upgrade_setting(name: str, settings: Collection[str]) -> str:
    """Today's name for a key of an old config, in a table that has these `settings`."""
    return _SPELLINGS[name] if name not in settings and _SPELLINGS.get(name) in settings else name


def upgrade_label(label: Any, skip_forced: bool = True) -> Any:
    """A weights file's label. The first ones were all for our own networks.

    Every planner's chances were once raised by the same half of a unit of log odds.
    """
    if not isinstance(label, dict):
        return label
    player = label.get("player", "search" if label.get("algorithm") == "planner" else "network")
    if player == "search" and label.get("observation") == "features-1":
        label = label | {"observation": "features-2"}
    return {
        "player": player,
        "skip_forced": skip_forced,
        "network_class": "agents.networks:MoveNetwork",
        "network_args": {"width": label.get("width")},
        "calibration": [0.5, 1, 1, 0, 0] if player == "search" else None,
    } | label


def _with_new_rows(rows: Any) -> Any:
    """`[classes or families, rows, width]`, with zeros for what `features-2` adds."""
    rows = np.pad(rows, ((0, 0), (0, _ROWS - _OLD_ROWS), (0, 0)))
    return np.insert(rows, _DEEP_WASTE, 0, axis=0) if len(rows) >= _DEEP_WASTE else rows


def _linear_channels(width: int) -> Any:
    return (np.arange(width) // 32 % 2).astype(np.float32)


def upgrade_weights(arrays: dict[str, Any], label: Any) -> dict[str, Any]:
    """The arrays of a weights file with this upgraded label. A planner keeps all its values."""
    table = arrays.get("table", np.zeros(0))
    is_old = (
        "linear" not in arrays and table.ndim == 2 and table.size and not len(table) % _OLD_ROWS
    )
    if label.player != "search" or not is_old:
        return arrays
    width = table.shape[1]
    table = _with_new_rows(table.reshape(-1, _OLD_ROWS, width)).reshape(-1, width)
    return arrays | {"table": table, "linear": _linear_channels(width)}


def _upgrade_value_networks(state: dict[str, Any]) -> dict[str, Any]:
    """Each `ValueNetwork` in a checkpoint, and its optimiser's moments."""
    old = {name for name, rows in state.items() if rows.ndim == 3 and rows.shape[1] == _OLD_ROWS}
    state = state | {name: _with_new_rows(state[name]) for name in old}
    for network in (name.removesuffix("trunk.own") for name in old if name.endswith("trunk.own")):
        own, shared = state[f"{network}trunk.own"], state[f"{network}trunk.shared"]
        own[_DEEP_WASTE] = -shared[_WASTE_FAMILY]
        state[f"{network}linear"] = _linear_channels(own.shape[2])
    return state


def upgrade_checkpoint(
    state: dict[str, Any], metadata: dict[str, Any], env: Mapping[str, Any]
) -> tuple[dict[str, Any], dict[str, Any]]:
    """A checkpoint's arrays and metadata, given the `[env]` of its run's config."""
    if "games.masks" in state and not state["games.masks"].any():  # saved before any was dealt
        state = {name: array for name, array in state.items() if not name.startswith("games.")}
    label = upgrade_label(metadata.get("label"), env["skip_forced"])
    if isinstance(label, dict) and label["player"] == "search":
        state = _upgrade_value_networks(state)
    return state, metadata | {"label": label}


def _upgrade_sweep(job: dict[str, Any]) -> dict[str, Any]:
    renamed = _STORED_AS | {_SEARCH + old: _SEARCH + new for old, new in _STORED_AS.items()}
    upgraded = {
        f"{table}.{name}": value
        for table, values in _LEFT_OUT.items()
        for name, value in values.items()
        if f"{table}.learning_rate" in job
    }
    for key, value in job.items():
        if key.partition(".")[0] not in _NO_LONGER_IN_A_SWEEP:
            upgraded[renamed.get(key, key)] = _upgrade_value(key, value)
    return upgraded | {"format": 2}


def upgrade_journal(header: Any) -> Any:
    """The first line of a journal, or of a sweep's `sweep.json`."""
    match header:
        case {"journal": 1, "job": {"command": "evaluate", "release": release, "agents": [*names]}}:
            job = {key: value for key, value in header["job"].items() if key != "release"}
            return {"journal": 2, "job": job | {f"version of {name}": release for name in names}}
        case {"journal": 1, "job": {"command": "tune", "format": 1} as job}:
            return upgrade_journal({"journal": 2, "job": _upgrade_sweep(job)})
        case {
            "job": {"command": "tune", "planner.waits": _, "env.observation": "features-1"} as job
        }:
            added = {"env.observation": "features-2", "planner.warm_up": 0, "planner.early_end": 0}
            return header | {"job": job | added}
        case {"journal": 1}:
            return header | {"journal": 2}
    return header


def kept_fingerprints(recorded: Mapping[str, Any], job: Mapping[str, Any]) -> dict[str, Any]:
    """The keys of an evaluation's journal in which a release before 0.3.0 hashed a user's code.

    They cannot be worked out again, so those agents are known only by replaying their games.
    """
    return {
        key: value
        for key, value in recorded.items()
        if key.startswith("object ")
        or (key.startswith("agent ") and "-" in str(job.get(key)) and "-" not in str(value))
    }


def upgrade_solver_row(row: dict[str, Any]) -> dict[str, Any]:
    """A result in the journal of `ft-gym solve`. The first ones had no method and no note."""
    return row | {key: row.get(key) for key in ("method", "note")}


def upgrade_study(database: sqlite3.Connection) -> None:
    """Rename the settings in the trials of a sweep's Optuna study, all of them or none."""
    with database:
        for old, new in _STORED_AS.items():
            database.execute(
                "UPDATE trial_params SET param_name = ? WHERE param_name = ?", (new, old)
            )
            database.execute(  # trials that wait to run again
                "UPDATE trial_system_attributes SET value_json = replace(value_json, ?1, ?2) "
                "WHERE key = 'fixed_params' AND instr(value_json, ?1)",
                (f'"{old}"', f'"{new}"'),
            )


def upgrade_map(rows: list[Any]) -> list[Any]:
    """A map's header and rows. In format 1, every loss came from the exhaustive search."""
    if not (rows and isinstance(rows[0], dict) and rows[0].get("format") == 1):
        return rows
    entries = [
        row | {"method": "exhaustive" if row.get("verdict") == "lost" else None}
        if isinstance(row, dict)
        else row
        for row in rows[1:]
    ]
    return [rows[0] | {"format": 2, "without": []}, *entries]
