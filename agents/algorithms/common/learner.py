"""`Learner`: what the trainer asks of an algorithm, and what it gives one."""

import contextlib
import numbers
import os
import random
import time
from collections.abc import Callable, Iterator, Mapping, Sequence
from functools import partial
from typing import TYPE_CHECKING, Any, ClassVar, Literal, TypeVar

import numpy as np

from agents.algorithms.common.team import MAX_MEMBERS, Team, team_size
from agents.runs.parts import is_part_name
from agents.runs.sections import Section
from agents.runs.weights import Arrays
from ft_gym._errors import InputError, quote

if TYPE_CHECKING:
    import torch

    from agents.algorithms.common.environment import TrainingEnv
    from agents.networks import Network
    from agents.runs.config import Config

_Task = TypeVar("_Task")
_Result = TypeVar("_Result")
_GIVEN = ("config", "settings", "steps", "device", "team", "rng")
_TRIAL_GAMES = 5  # a new network is tried on these; no layer is likely to be this wide


class Learner:
    """The base class of an algorithm. A subclass defines `setup` and `advance`.

    The trainer calls `advance` until `steps` reaches the config's. In between it validates, plots
    and saves. Before each call it seeds `rng` and the global generators of Python, NumPy and torch
    from the run's seed and `steps`, so a run repeats, and no generator needs saving.

    `team`, `in_team`, `processes`, `seeded` and `iterate` serve the trainer and our own algorithms,
    and may change between releases. The rest is stable.

    Attributes:
        Settings: The algorithm's table of the config, as a subclass of `Learner.Settings`.
        section: The name of that table. A subclass also takes the tables of its base classes.
        player: What plays the weights. `network` takes the highest logit of `self.network`, and
            `search` searches with a `ValueNetwork`.
        learns_from_reward: Whether `env.reward` and `[shaping]` bear on the algorithm.
        in_team: Whether a copy runs on each core, sharing `num_envs` and `batch_size`.
        config: The run's `Config`.
        settings: The values of `Settings` for this run.
        device: The torch device to learn on.
        rng: A seeded NumPy generator.
        steps: How far the run has come. `advance` must raise it.
        network: The network whose weights are validated and saved. `setup` must set it.
        teacher: The agent whose moves are learned, if any. Reports mark such runs as taught.
        validation_budget: For `search`, the budget of the player in validations.
    """

    class Settings(Section):
        """No settings. Subclass this with a typed field and a default for each, as in pydantic."""

    section: ClassVar[str] = "args"
    player: ClassVar[Literal["network", "search"]] = "network"
    learns_from_reward: ClassVar[bool] = True
    in_team: ClassVar[bool] = False

    settings: Any
    network: Any
    teacher: str | None = None
    validation_budget: str | None = None

    def __init__(self, config: "Config", team: Team | None = None) -> None:
        """The trainer makes the learner. A subclass does its own preparation in `setup`."""
        self.config, self.settings, self.steps = config, config.settings, 0
        self.device = pick_device(config)
        self.team = team or Team()
        self.__envs: list[TrainingEnv] = []
        self.__constants: dict[str, Any] = {}
        with self.seeded(shared=True):
            self.setup()
        self.__constants = {k: v for k, v in self._attributes_but().items() if _is_constant(v)}
        self.__check_saved()

    # What a subclass defines

    def setup(self) -> None:
        """Make the network, the optimiser and the environment, and keep them as attributes."""
        raise InputError(f"The algorithm {self.config.algorithm} does not define setup.")

    def advance(self) -> Mapping[str, Any] | None:
        """Play and learn for a moment, and add what was played to `steps`.

        Returns:
            Numbers to plot and to give the callback, by name. A `train/loss` that is not finite
            stops the run.
        """
        raise NotImplementedError

    # What a subclass may replace

    @classmethod
    def check(cls, config: "Config") -> None:
        """Raise `InputError` for a config that the algorithm cannot train under."""
        if cls.advance is Learner.advance:
            raise InputError(f"The algorithm {config.algorithm} does not define advance.")
        if is_part_name(config.env.reward) and not cls.learns_from_reward:
            raise InputError(f"{config.algorithm} reads no reward, so env.reward would do nothing.")

    @classmethod
    def processes(cls, config: "Config") -> int:
        """How many copies of the learner train together as a `team`, each on a core."""
        if not cls.in_team:
            return 1
        return team_size(config.threads, config.settings.num_envs, config.settings.batch_size)

    @classmethod
    def useful_threads(cls, config: "Config") -> int:
        """How many of `config.threads` cores still make the run faster. A run takes no more."""
        return cls.processes(config) if cls.in_team else min(config.threads, MAX_MEMBERS)

    def get_weights(self) -> Arrays:
        """The weights to play with."""
        return self.network.get_weights()

    def set_weights(self, weights: Arrays) -> None:
        """Start from another run's weights, for `init`. Every network of the same class does."""
        for network in vars(self).values():
            if type(network) is type(self.network):
                network.set_weights(weights)

    def checkpointed(self) -> dict[str, Any]:
        """What a checkpoint holds, by name: by default, every attribute that the subclass sets.

        It can hold torch modules, optimisers and learning-rate schedulers, environments from
        `make_env`, tensors, arrays and numbers. Text, functions and tuples that stay as `setup`
        made them need no saving. Anything else is refused, as a resumed run would lose it. Leave
        out here whatever may start afresh, such as a replay buffer.
        """
        return self._attributes_but()

    def _attributes_but(self, *names: str) -> dict[str, Any]:
        ours = (*_GIVEN, *names)
        return {k: v for k, v in vars(self).items() if k not in ours and "_Learner__" not in k}

    def __check_saved(self) -> None:
        from agents.algorithms.common.checkpoints import can_save

        if type(self).state_dict is not Learner.state_dict:  # it saves the rest in its own way
            return
        for name, value in self.checkpointed().items():
            constant = name in self.__constants and self.__constants[name] is value
            if not (constant or can_save(value)):
                raise InputError(
                    f"The algorithm {self.config.algorithm} keeps a {type(value).__name__} in "
                    f"self.{name}, which a checkpoint cannot hold. Keep it as arrays, save it in "
                    "state_dict, or leave it out of checkpointed() if it may start afresh."
                )

    def state_dict(self) -> Arrays:
        """What a resumed run needs besides `steps`, as arrays by name."""
        from agents.algorithms.common.checkpoints import save_state

        return save_state(self.checkpointed())

    def load_state_dict(self, state: Arrays) -> None:
        """Take on the result of `state_dict`, after `setup`. `steps` has already been set."""
        from agents.algorithms.common.checkpoints import load_state

        for name, value in load_state(self.checkpointed(), state, self.device).items():
            setattr(self, name, value)

    # What a subclass is given

    @property
    def progress(self) -> float:
        """The share of the run that is done. It is below 1 whenever `advance` is called."""
        return min(self.steps / self.config.steps, 1.0)

    def anneal(self, optimizer: "torch.optim.Optimizer", first: float, floor: float = 0.0) -> float:
        """Set and return a learning rate that falls linearly from `first` over the run.

        Call it before adding an update's steps, so that the last update still learns. The rate
        stays above the share `floor` of `first`.
        """
        rate = first * max(1 - self.progress, floor)
        for group in optimizer.param_groups:
            group["lr"] = rate
        return rate

    def make_network(self) -> "Network":
        """The config's network, with fresh weights, on `device`, and tried on a few positions."""
        from gymnasium.spaces import Discrete

        from agents.networks import build_network, check_network
        from ft_gym.envs.batch import Batch

        env, network = self.config.env, self.config.network
        games = Batch(_TRIAL_GAMES, **env.arguments())
        games.deal(games.everyone)
        built = build_network(
            network.name,
            games.space,
            Discrete(games.action_count),
            network.arguments(),
            variant=env.rules.variant,
            stock=env.stock,
        ).to(self.device)
        check_network(built, games.observe(), games.masks)
        if not any(parameter.requires_grad for parameter in built.parameters()):
            raise InputError(f"The network {network.name} has no parameters to learn.")
        return built

    def make_env(self, num_envs: int) -> "TrainingEnv":
        """`num_envs` games under the config's `[env]` and `[shaping]`, seeded and already dealt."""
        from agents.algorithms.common.environment import TrainingEnv

        self.__envs.append(env := TrainingEnv(self.config, num_envs, self.rng, self.team))
        return env

    def map(self, function: Callable[[_Task], _Result], tasks: Sequence[_Task]) -> list[_Result]:
        """`function(task)` for each task, on the run's workers: local cores or a Ray cluster."""
        if self.team.open_pool is None:
            return list(map(function, tasks))
        self.team.pool = self.team.pool or self.team.open_pool()
        started = time.thread_time()
        timed = list(self.team.pool.map(partial(_timed, function), tasks))
        here = time.thread_time() - started
        self.team.worker_seconds += max(sum(seconds for _, seconds in timed) - here, 0)
        return [result for result, _ in timed]

    # What the trainer calls

    @contextlib.contextmanager
    def seeded(self, shared: bool = False) -> Iterator[None]:
        """Seed every generator for the length of a block, and then give the caller's state back.

        Each member of a team gets its own numbers, unless they are to be `shared`.
        """
        import torch

        self.rng = np.random.default_rng(
            [self.config.seed, self.steps, 0 if shared else self.team.rank]
        )
        python, numpy = random.getstate(), np.random.get_state()
        accelerators = [] if self.device.type == "cpu" else [self.device]
        kind = self.device.type if accelerators else "cuda"
        with torch.random.fork_rng(accelerators, device_type=kind):
            np.random.seed(self.rng.integers(2**32))  # stable-baselines3 draws from the global one
            seed = int(self.rng.integers(2**63))
            random.seed(seed)
            torch.default_generator.manual_seed(seed)
            for device in accelerators:
                state = torch.Generator(device).manual_seed(seed).get_state()
                torch.get_device_module(device).set_rng_state(state, device)
            try:
                yield
            finally:
                random.setstate(python)
                np.random.set_state(numpy)

    def iterate(self) -> dict[str, float]:
        """Call `advance` as the trainer does, and return its metrics with those of the games."""
        before, name = self.steps, f"The algorithm {self.config.algorithm}"
        for env in self.__envs:
            env.fade(self.progress)
        with self.seeded():
            returned = self.advance()
        if not isinstance(self.steps, numbers.Integral) or self.steps <= before:
            raise InputError(f"{name} must add a whole number to self.steps in each advance.")
        self.steps = int(self.steps)
        self.__check_saved()
        try:
            metrics = {str(key): as_number(value) for key, value in (returned or {}).items()}
        except (AttributeError, RuntimeError, TypeError, ValueError):
            raise InputError(
                f"{name} must return a dict of numbers from advance, not {quote(returned)}."
            ) from None
        for env in self.__envs:
            metrics = env.take_tally() | metrics
        return metrics


def _is_constant(value: Any) -> bool:
    import torch
    from gymnasium import Space

    if isinstance(value, tuple | frozenset):
        return all(_is_constant(item) or isinstance(item, numbers.Number) for item in value)
    plain = str | range | os.PathLike | Space | torch.device | torch.dtype | None
    return isinstance(value, plain) or (callable(value) and not isinstance(value, torch.nn.Module))


def as_number(value: Any) -> float:
    """A metric, which may be a tensor or an array of one element."""
    return float(value.item() if hasattr(value, "item") else value)


def _timed(function: Callable[[_Task], _Result], task: _Task) -> tuple[_Result, float]:
    started = time.thread_time()
    return function(task), time.thread_time() - started


def pick_device(config: "Config") -> "torch.device":
    """The device that a run learns on."""
    import torch

    if (name := config.device) == "auto":
        return torch.device("cuda" if config.wants_gpu and torch.cuda.is_available() else "cpu")
    kind, _, index = name.partition(":")
    counts = {"cpu": 1, "cuda": torch.cuda.device_count(), "mps": torch.backends.mps.is_available()}
    if int(index or 0) >= counts[kind]:
        raise InputError(f"Torch finds no device {name!r} here; use --device auto or cpu.")
    return torch.device(kind, int(index)) if index else torch.device(kind)
