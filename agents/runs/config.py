"""Training configs: TOML files, checked, any value of which can be replaced."""

import contextlib
import os
import re
from collections.abc import Iterator, Mapping
from difflib import get_close_matches
from pathlib import Path
from typing import TYPE_CHECKING, Any, Literal, TypeVar

import tomli_w
from pydantic import Field, PrivateAttr, ValidationError, field_validator

from agents._upgrades import upgrade_config, upgrade_setting
from agents.runs.parts import is_part_name, pack_parts, unpack_parts
from agents.runs.plugins import algorithm_name, built_in_algorithms, find_algorithm
from agents.runs.sections import (
    Architecture,
    Compare,
    Environment,
    PlayedBy,
    Positive,
    Section,
    Shaping,
    Validation,
    own_part,
    storable,
)
from agents.runs.values import Key, Overrides, entries, flattened, normal_spelling, parse_toml
from ft_gym._children import cores
from ft_gym._errors import InputError, quote, unknown
from ft_gym._files import read_text

DEFAULT_CONFIG = "ppo"
MAX_THREADS = 256
MAX_CONFIG_BYTES = 32 << 20  # room for a list of two million deals

# None of these bears on what a run learns.
_INCIDENTAL = ("format", "name", "threads", "device", "checkpoint_seconds", "compare")

_Section = TypeVar("_Section", bound=Section)
_Tables = dict[str, dict[str, Any]]


class Config(Section):
    """Every value of a run. Make one with `load_config`; docs/training.md explains the keys.

    The algorithm's own table is `settings`. A built-in's also goes by its name: `config.ppo`.
    If `threads` was not given, it is this machine's, and `to_dict` and `to_toml` leave it out.
    """

    format: Literal[2] = 2
    name: str = "run"
    algorithm: str = DEFAULT_CONFIG
    seed: int = Field(default=0, ge=0, lt=2**32)
    steps: int = Field(default=10_000_000, ge=1, le=10**13)
    threads: int = Field(default=1, ge=1, le=MAX_THREADS)
    device: str = Field(default="auto", pattern=r"^(auto|cpu|mps|cuda(:\d{1,4})?)$")
    init: str | None = None
    checkpoint_seconds: Positive = 60.0
    env: Environment = Environment()
    network: Architecture = Architecture()
    agent: PlayedBy = PlayedBy()
    shaping: Shaping = Shaping()
    validation: Validation = Validation()
    compare: Compare = Compare()

    _used: _Tables = PrivateAttr({})  # the algorithm's table, with its defaults filled in
    _spare: _Tables = PrivateAttr({})  # those given for other algorithms, which a change may pick
    _given: _Tables = PrivateAttr({})  # both, without defaults: another algorithm has its own
    _threads_given: bool = PrivateAttr(True)

    _named = field_validator("algorithm", mode="before")(algorithm_name)

    @field_validator("name", mode="before")
    @classmethod
    def _one_folder(cls, value: object) -> str:
        name = str(value).strip()
        if not re.fullmatch(r"[^./\\\x00-\x1f][^/\\\x00-\x1f]{0,99}", name):
            raise InputError(
                f"The name {quote(value)} cannot name a folder: use 1 to 100 characters, "
                "with no slash and no dot at the start."
            )
        try:
            os.fsencode(name)
        except UnicodeEncodeError:  # the locale lacks a letter, so the folder gets its UTF-8 bytes
            return os.fsdecode(name.encode(errors="surrogateescape"))
        return name

    if not TYPE_CHECKING:

        def __getattr__(self, name: str) -> Any:
            if name not in built_in_algorithms():
                return super().__getattr__(name)
            if name in self._used or name in _sections(self.learner):
                return self.settings
            return find_algorithm(name).Settings.model_validate(self._spare.get(name, {}))

    def __eq__(self, other: object) -> bool:
        return isinstance(other, Config) and self.to_dict() == other.to_dict()

    def __getstate__(self) -> dict[str, Any]:
        env, values = self.env, flattened(self._used).values()
        names = [self.algorithm, self.network.name, self.agent.agent_class, *values]
        names += [env.observation, env.reward]
        return super().__getstate__() | {"parts": pack_parts(filter(is_part_name, names))}

    def __setstate__(self, state: dict[str, Any]) -> None:
        unpack_parts(state["parts"])
        super().__setstate__(state)

    @property
    def learner(self) -> Any:
        """The algorithm's `Learner` class. This imports it, if it is the user's."""
        return find_algorithm(self.algorithm)

    @property
    def settings(self) -> Any:
        """The algorithm's table, as an instance of its `Settings`."""
        learner = self.learner
        return learner.Settings.model_validate(self._used.get(learner.section, {}))

    @property
    def wants_gpu(self) -> bool:
        """Whether it learns on CUDA if it can. Under `auto`, ours use their kernels for the CPU."""
        own = self.device == "auto" and self.network.network_class is not None
        return own or self.device.startswith("cuda")

    def with_threads(self, most: int = MAX_THREADS) -> "Config":
        """This config with its `threads` fixed. If none were given, it takes at most `most`."""
        if self._threads_given:
            return self
        return load_config(self, {"threads": min(self.threads, most)})

    def _values(self, tables: _Tables) -> dict[str, Any]:
        return {
            name: value.table() if isinstance(value, Section) else value
            for name, value in self
            if value not in (None, PlayedBy()) and (name != "threads" or self._threads_given)
        } | tables

    def to_dict(self) -> dict[str, Any]:
        """Every value, in nested tables that `load_config` takes."""
        return self._values(self._used | self._spare)

    def relevant(self) -> dict[str, Any]:
        """Every value that bears on this algorithm, defaults included."""
        values = self._values(self._used)
        if not is_part_name(self.algorithm) and not self.learner.learns_from_reward:
            del values["shaping"]
        return values

    def recipe(self) -> dict[str, Any]:
        """The values that bear on what the run learns, by their dotted keys."""
        values = self.relevant()
        return flattened({key: values[key] for key in values if key not in _INCIDENTAL})

    def to_toml(self) -> str:
        """The relevant values, as a run's `config.toml` holds them."""
        return tomli_w.dumps(self.relevant())


ConfigSource = str | os.PathLike[str] | Mapping[str, Any] | Config | None


def _sections(learner: Any) -> set[str]:
    """The names of an algorithm's table: its own, and those of the algorithms that it extends."""
    settings = learner.Settings
    bases = (one for one in learner.__mro__ if issubclass(settings, getattr(one, "Settings", ())))
    return {learner.section, *(base.section for base in bases if base.Settings.model_fields)}


class _Keys:
    """The keys that a config may have, under a given algorithm."""

    def __init__(self, algorithm: str, imports: bool) -> None:
        # Without the algorithm's class, whatever table is not one of ours is taken to be its own.
        known = imports or not is_part_name(algorithm)
        self.learner: Any = find_algorithm(algorithm) if known else None
        if self.learner and self.learner.section in Config.model_fields:
            raise InputError(f"The section of {algorithm} cannot be {self.learner.section!r}.")

    def model(self, table: str) -> type[Section] | None:
        """What checks the table of this name, if there is one."""
        if table in Config.model_fields:
            default = Config.model_fields[table].default
            return type(default) if isinstance(default, Section) else None
        if not self.learner or table in _sections(self.learner):
            return self.learner and self.learner.Settings
        owner = find_algorithm(table) if table in built_in_algorithms() else None
        return owner.Settings if owner and owner.section == table else None

    def checked(self, key: Key, old: bool = False) -> Key:
        """A key in its usual case and separators. That of an `old` config gets today's name."""
        words = list(map(normal_spelling, key))
        model = Config if len(key) == 1 else self.model(words[0])
        if not self.learner and model is None and words[0] not in Config.model_fields:
            return key
        names, word = model.config_keys() if model else {}, words[:2][-1]
        if len(key) == 1:
            names = {name: name for name in names if not self.model(name)}
        meant = "steps" if word == "n_timesteps" else upgrade_setting(word, names)  # as in rl-zoo
        if word in names or (old and meant in names):
            if self.learner and words[0] in _sections(self.learner):
                words[0] = self.learner.section
            return (*words[:1][: len(key) - 1], names.get(word) or names[meant], *key[2:])
        raise self._unknown(".".join(words), meant)

    def _known(self) -> Iterator[str]:
        own = [self.learner.section] if self.learner else []
        for name in dict.fromkeys([*Config.model_fields, *own, *built_in_algorithms()]):
            if model := self.model(name):
                yield from (f"{name}.{word}" for word in model.config_keys())
            elif name in Config.model_fields:
                yield name

    def _unknown(self, key: str, meant: str) -> InputError:
        known, table = list(self._known()), key.rpartition(".")[0]
        names = {other: other.rpartition(".")[2] for other in known if other != key}
        meant = upgrade_setting(meant, names.values())
        if homes := [other for other, name in names.items() if name == meant]:
            homes = [home for home in homes if home == f"{table}.{meant}"] or homes
            return InputError(
                f"Unknown config key {quote(key)}; did you mean {' or '.join(homes)}?"
            )
        nearby = [other for other in known if other.startswith(f"{key.partition('.')[0]}.")]
        tables = dict.fromkeys(other.partition(".")[0] for other in known)
        return unknown(
            "config key", key, nearby or (known if get_close_matches(key[:99], known) else tables)
        )


def _chosen_algorithm(given: list[tuple[Key, Any]]) -> str:
    names = [value for key, value in given if tuple(map(normal_spelling, key)) == ("algorithm",)]
    return algorithm_name(names[-1] if names else DEFAULT_CONFIG)


def _nest(given: list[tuple[Key, Any]], tables: dict[str, Any], once: bool) -> None:
    """Put values into nested tables. With `once`, two spellings of a key must agree."""
    for (*path, last), value in given:
        table = tables
        for name in path:
            if not isinstance(table.get(name), dict):
                table[name] = {}
            table = table[name]
        if once and table.get(last, value) != value:
            key = ".".join([*path, last])
            raise InputError(
                f"Config {key} is given twice: {quote(table[last])} and {quote(value)}."
            )
        table[last] = value


def _checked(model: type[_Section], values: Mapping[str, Any], *table: str) -> _Section:
    try:
        return model.model_validate(values)
    except ValidationError as failure:
        error = failure.errors()[0]
        key = ".".join(map(str, [*table, *error["loc"]]))
        if error["type"] in ("value_error", "assertion_error"):
            raise InputError(f"Config {key}: {error['ctx']['error']}") from None
        if error["type"] == "missing":
            raise InputError(f"Config {key} has no default, so it must be given.") from None
        wanted = error["msg"].removeprefix("Input ").removeprefix("String ")
        raise InputError(f"Config {key} {wanted}, not {quote(error['input'])}.") from None


def _algorithm_table(keys: _Keys, name: str, values: dict[str, Any]) -> dict[str, Any]:
    model = keys.model(name)
    if not keys.learner or model is None:
        return values
    named = {key: own_part(value) if callable(value) else value for key, value in values.items()}
    checked = _checked(model, named, name)
    if lost := [key for key, value in checked if value is None and model.model_fields[key].default]:
        raise InputError(f"Config {name}.{lost[0]} cannot be None, which TOML cannot store.")
    return storable(checked.table())


def _carried_over(given: list[tuple[Key, Any]], was: str, keys: _Keys) -> Iterator[tuple[Key, Any]]:
    """The values that outlive a user's algorithm. Of its table, they are the inherited ones."""
    sections, inherited = set[str](), dict[str, str]()
    with contextlib.suppress(InputError):  # its module need not be here
        old = find_algorithm(was)
        shared = next(base for base in keys.learner.__mro__ if issubclass(old, base))
        sections, inherited = _sections(old), shared.Settings.config_keys()
    for key, value in given:
        if len(key) > 1 and (table := normal_spelling(key[0])) in sections:
            if normal_spelling(key[1]) in inherited:
                yield (keys.learner.section, *key[1:]), value
        elif len(key) == 1 or table in (*Config.model_fields, *built_in_algorithms()):
            yield key, value


def _make_config(
    values: Mapping[str, Any], overrides: Overrides, imports: bool, from_file: bool = False
) -> Config:
    values, old = upgrade_config(values, from_file)
    given, changes = entries(values), entries(overrides)
    algorithm = _chosen_algorithm(given + changes)
    keys, nested = _Keys(algorithm, imports), dict[str, Any]()
    if is_part_name(was := _chosen_algorithm(given)) and was != algorithm:
        given = list(_carried_over(given, was, keys))
    _nest([(keys.checked(key, old), value) for key, value in given], nested, once=True)
    _nest([(keys.checked(key), value) for key, value in changes], nested, once=False)
    tables = {name: nested.pop(name) for name in list(nested) if name not in Config.model_fields}
    config = _checked(Config, nested)
    if keys.learner and keys.learner.player == "search" and config.env.observation == "features-1":
        # The search reads the newer features, which hold all of the older.
        env = config.env.model_copy(update={"observation": "features-2"})
        config = config.model_copy(update={"env": env})
    named = {name: list(table) for name, table in tables.items()}
    used = [keys.learner.section] if keys.learner else list(tables)
    config._used = {name: _algorithm_table(keys, name, tables.pop(name, {})) for name in used}
    config._spare = {name: _algorithm_table(keys, name, table) for name, table in tables.items()}
    config._given = {
        name: {key: value for key, value in table.items() if key in named.get(name, ())}
        for name, table in (config._used | config._spare).items()
    }
    if keys.learner:
        keys.learner.check(config)
        if "threads" not in nested:
            offered = config.model_copy(update={"threads": min(cores(), MAX_THREADS)})
            config = config.model_copy(update={"threads": keys.learner.useful_threads(offered)})
    config._threads_given = "threads" in nested
    if imports and (learned := config.env.experience()):  # a stored run opens whatever it learned
        from agents.runs.held_out import check_held_out

        check_held_out(learned, config, "env.starts" if config.env.starts else "env.deals")
    return config


def checked_key(config: Config, key: str) -> str:
    """A dotted key of this config in its usual case and separators, or `InputError`."""
    return ".".join(_Keys(config.algorithm, imports=True).checked(tuple(key.split("."))))


def _config_path(name: str | os.PathLike[str] | None) -> Path:
    """A config file, or one of ours by name: `mini-ppo`, or `configs/mini-ppo.toml` anywhere."""
    path, package = Path(name or DEFAULT_CONFIG), Path(__file__).parent.parent
    if name and os.path.isfile(path):
        return path
    if str(path.parent) not in (".", "configs", os.path.join("configs", "shipped")):
        raise InputError(f"There is no config file {path}.")
    folder = package / "_configs" if (package / "_configs").is_dir() else package.parent / "configs"
    shipped = {file.stem: file for file in sorted(folder.rglob("*.toml"))}
    if (stem := path.name.removesuffix(".toml")) not in shipped:
        raise unknown("config", stem, shipped)
    return shipped[stem]


def load_config(
    source: ConfigSource = None, overrides: Overrides = (), imports: bool = True
) -> Config:
    """Read and check a config. Unless it says otherwise, a run is named after the file.

    Args:
        source: The name of one of our configs, a TOML file, nested values, or a `Config`.
            By default it is `ppo`.
        overrides: Values to replace, as in `{"ppo.ent_coef": 0.01}` or `["ppo.ent_coef=0.01"]`.
        imports: Whether a user's algorithm may be imported, to check its table. Reading a stored
            run does not import it, nor check that it could be trained.

    Raises:
        InputError: The file cannot be read, a key is unknown, or a value is of no use.
    """
    if isinstance(source, Config | Mapping):
        values = source._values(source._given) if isinstance(source, Config) else source
        return _make_config(values, overrides, imports)
    if not isinstance(source, str | os.PathLike | None):
        raise InputError(f"A config is a name, a path, a dict or a Config, not {quote(source)}.")
    path = _config_path(source)
    values = parse_toml(read_text(path, MAX_CONFIG_BYTES), path)
    if not values:
        raise InputError(f"{path} is empty; a config needs at least one value.")
    if "name" not in map(normal_spelling, values):
        values["name"] = path.stem.lstrip(".") or "run"
    return _make_config(values, overrides, imports, from_file=True)


def seed_suffix(seed: int) -> str:
    """What a run's name gains from its seed, when several seeds are trained."""
    return f"-seed{seed}"
