"""Makes a learner ready for a new run or a resumed one. All is checked before a file is touched."""

import contextlib
import sys
from operator import methodcaller
from typing import Any

import numpy as np

from agents._upgrades import upgrade_checkpoint
from agents.algorithms import Learner
from agents.identity import code_digest, difference_in_words, file_digest
from agents.players.registry import AgentSpec, resolve
from agents.runs.config import Config, ConfigSource, load_config
from agents.runs.folder import CHECKPOINT, CONFIG, Run
from agents.runs.held_out import check_held_out
from agents.runs.parts import find, is_part_name
from agents.runs.values import Overrides
from agents.runs.weights import (
    MAX_CHECKPOINT_BYTES,
    MAX_WEIGHTS_BYTES,
    Arrays,
    Experience,
    Label,
    Weights,
    checksum,
    read_bytes,
    unpack,
)
from agents.training.replicas import Replicas
from agents.training.validation import play_validation
from ft_gym._errors import InputError
from ft_gym.rules.deals import parse_deals

_METADATA = {"steps": int, "seconds": int | float, "cpu_seconds": int | float, "curve": list}


def _teacher(config: Config) -> AgentSpec | None:
    """The agent that the algorithm's setting `teacher` names, if it has one."""
    with contextlib.suppress(InputError):  # it may be a file, and the learner reports any fault
        return resolve(getattr(config.settings, "teacher", None), allow_solver=True)
    return None


def _first_weights(config: Config) -> Weights:
    if not (choices := resolve(config.init).weights):
        raise InputError(f"{config.init} has no weights to start from.")
    return min(choices, key=lambda one: one.label.rules.variant != config.env.rules.variant)


def made_of(config: Config, with_init: bool = True) -> dict[str, str]:
    """The ingredients of a run that its config only names: code, files and weights."""
    found, recipe, section = {}, config.recipe(), config.learner.section
    python = "{}.{}".format(*sys.version_info)  # whose bytecode it is
    for key, name in recipe.items():
        if is_part_name(name):
            table = section if key == "algorithm" else key.removesuffix(".class")
            arguments = [value for other, value in recipe.items() if other.startswith(table)]
            with contextlib.suppress(InputError):  # the learner reports a part that is missing
                code = code_digest(find(name, key), arguments)
                found[f"code of {key}"] = f"{code} in Python {python}"
    if teacher := _teacher(config):
        found["teacher"] = f"{teacher.fingerprint_for(config.env.rules)} of {teacher.version}"
    elif games := file_digest(str(recipe.get(f"{section}.teacher", ""))):
        found["teacher"] = games
    if config.init and with_init:
        found["weights of init"] = checksum(_first_weights(config).arrays)[:16]
    return found


def _label(learner: Learner, teacher: str | None, learned: Experience | None) -> Label:
    config = learner.config
    env, rules = config.env, config.env.rules
    label = Label(
        algorithm=config.algorithm,
        variant=rules.variant.name,
        capacity=rules.capacity,
        auto_home=rules.auto_home,
        teacher=teacher,
        learned_from=learned,
        player=learner.player,
        width=config.network.width,
        network_class=config.network.name,
        network_args=config.network.arguments(),
        **env.model_dump(include={"stock", "observation", "mask", "skip_forced"}),
    )
    return label.observing_with(env.observation, env.observation_args).played_by(config.agent)


def _initialise(replicas: Replicas, init: str) -> Label:
    """Load the weights that `init` names, and return their label."""
    learner = replicas.learner
    config = learner.config
    label, arrays = _first_weights(config)
    if label.player != learner.player:
        raise InputError(f"A {config.algorithm} run cannot start from {label.algorithm} weights.")
    shared: dict[str, tuple[object, object]] = {"env.stock": (label.stock, config.env.stock)}
    if label.network_class == config.network.name and not config.network.network_class:
        shared["network.width"] = label.width, config.network.width
    for key, (theirs, ours) in shared.items():
        if theirs != ours:
            raise InputError(f"{init} has {key} {theirs}, but the config has {ours}.")
    try:
        replicas.call(methodcaller("set_weights", arrays))
    except (RuntimeError, KeyError):
        raise InputError(
            f"The weights of {init}, which are for {label.network_class}, do not fit this run's "
            "network and its args."
        ) from None
    return label


def _check_playable(learner: Learner, label: Label) -> None:
    """Find out now, and not at the first validation, whether the user's parts can be played."""
    name = f"The algorithm {learner.config.algorithm}"
    if type(learner).get_weights is Learner.get_weights and not hasattr(
        getattr(learner, "network", None), "get_weights"
    ):
        raise InputError(f"{name} must set self.network = self.make_network() in setup.")
    arrays = learner.get_weights()
    if not isinstance(arrays, dict) or not all(isinstance(a, np.ndarray) for a in arrays.values()):
        raise InputError(f"{name} must return a dict of NumPy arrays from get_weights.")
    if sum(array.nbytes for array in arrays.values()) > MAX_WEIGHTS_BYTES:
        raise InputError(
            f"The network {label.network_class} is larger than the limit of "
            f"{MAX_WEIGHTS_BYTES >> 20} MB on a weights file."
        )
    deals = parse_deals(learner.config.validation.deals)[:2]
    with learner.seeded():
        play_validation(Weights(label, arrays), learner.validation_budget, deals)


def _experience(learner: Learner, start: Label | None) -> Experience:
    """All that the run will have learned from. None of it may be what the run is judged on."""
    config = learner.config
    teacher = _teacher(config)
    sources = {
        f"what {config.init} learned from": start and start.learned_from,
        f"what {learner.teacher} learned from": teacher and teacher.experience(config.env.rules),
        str(learner.teacher): getattr(learner, "taught_from", None),
    }
    learned = config.env.experience()  # which `load_config` has checked
    for source, more in sources.items():
        if isinstance(more, Experience):
            check_held_out(more, config, source)
            learned |= more
    return learned


def prepare_new(replicas: Replicas) -> Label:
    """Apply the config's `init`, try any parts of the user's, and return the weights' label."""
    learner = replicas.learner
    config = learner.config
    start = _initialise(replicas, config.init) if config.init else None
    teacher = learner.teacher or (start.teacher if start else None)
    label = _label(learner, teacher, _experience(learner, start))
    classes = config.network.network_class, config.agent.agent_class
    if any(map(is_part_name, (config.algorithm, label.observation, *classes))):
        _check_playable(learner, label)
    return label


def resumed_config(run: Run, source: ConfigSource, overrides: Overrides) -> Config:
    """The config to carry on with: the run's own, or a given one that fits it."""
    # Unlike `run.config`, this knows the user's algorithm, and so its defaults.
    own = load_config(run.folder / CONFIG, {"compare.deals": "test"})
    new = load_config(run.folder / CONFIG if source is None else source, overrides)
    # The run keeps its threads on any machine, as they decide how its work is divided.
    new = load_config({"threads": own.threads} | new.to_dict(), {"name": own.name})
    stored, given = own.recipe(), new.recipe() | {"steps": own.steps}
    if (named := run.info.get("made_of")) is not None:  # releases before 0.3.0 kept no record
        stored |= named
        given |= named | made_of(new, with_init=False)
    if difference := difference_in_words(stored, given):
        raise InputError(
            f"Cannot resume {run.folder}: it was trained with {difference}; --init starts a new "
            "run from its weights."
        )
    return new


def _restore(learner: Learner, steps: int, state: Arrays) -> None:
    learner.steps = steps
    learner.load_state_dict(state)


def prepare_resumed(replicas: Replicas, run: Run) -> tuple[Label, dict[str, Any] | None]:
    """Restore the run's last checkpoint. Returns the weights' label, and its metadata."""
    path = run.folder / CHECKPOINT
    if not path.exists() and not run.info.get("steps"):  # killed before its first checkpoint
        return prepare_new(replicas), None
    state, metadata = unpack(read_bytes(path, MAX_CHECKPOINT_BYTES), path)
    state, metadata = upgrade_checkpoint(state, metadata, run.config.env.table())
    try:
        saved = Label.model_validate(metadata["label"])
        learned = saved.learned_from
        if learned is None:
            learned = run.experience_by_configs() | getattr(replicas.learner, "taught_from", None)
        label = _label(replicas.learner, saved.teacher, learned)
        apart = {"calibration", "learned_from"}
        if saved.model_dump(exclude=apart) != label.model_dump(exclude=apart):
            raise ValueError
        if not all(isinstance(metadata[key], kind) for key, kind in _METADATA.items()):
            raise TypeError
        replicas.call(_restore, metadata["steps"], state)
    except (KeyError, RuntimeError, TypeError, ValueError) as error:
        raise InputError(f"{path} is not a checkpoint of this run's config.") from error
    return label, metadata
