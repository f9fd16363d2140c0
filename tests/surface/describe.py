"""Describes what a program can depend on: names, arguments, flags, routes and `--json` keys.

Run against a release, this prints the record that test_surface.py then holds every later one to.
"""

import contextlib
import importlib
import inspect
import io
import json
import sys
import tempfile
from pathlib import Path

import gymnasium
import typer

MINI = "--variant mini --workers 1"
JSON_COMMANDS = [
    "deal 1",
    "hint deal.json --agent lookahead",
    f"solve --deals 1 --positions 10000 {MINI}",
    f"evaluate greedy solver --deals 1 --games games.jsonl {MINI}",
    "replay games.jsonl",
    "review games.jsonl --positions 10000",
]


def arguments(function):
    """Each argument by position and by name, with a plain default; `needs` marks a required one."""
    words = []
    for place, parameter in enumerate(inspect.signature(function).parameters.values()):
        name, default = parameter.name, parameter.default
        if name == "self" or parameter.kind in (parameter.VAR_POSITIONAL, parameter.VAR_KEYWORD):
            continue
        words += [name, f"{name} at {place}"][: 1 + (parameter.kind != parameter.KEYWORD_ONLY)]
        if default is parameter.empty:
            words.append(f"needs {name}")
        elif isinstance(default, str | int | float | None):
            words.append(f"{name}={default!r}")
    return words


def members(cls):
    """The public attributes that a class has from this project, by name."""
    ours = [base for base in cls.__mro__ if base.__module__.split(".")[0] in ("ft_gym", "agents")]
    names = {name for base in ours for name in [*vars(base), *inspect.get_annotations(base)]}
    return {name: getattr(cls, name, None) for name in sorted(names) if name[0] != "_"}


def python_names(modules):
    for module in map(importlib.import_module, modules):
        yield module.__name__, list(module.__all__)
        for name in module.__all__:
            thing, path = getattr(module, name), f"{module.__name__}.{name}"
            if inspect.isclass(thing):
                yield f"{path} has", sorted({*members(thing), *(b.__name__ for b in bases(thing))})
                for member, value in members(thing).items():
                    if inspect.isfunction(value) or inspect.ismethod(value):
                        yield f"{path}.{member}()", arguments(value)
            if callable(thing) and not returned_only(thing):
                yield f"{path}()", arguments(thing)


def bases(cls):
    """The classes of other libraries that a program may count on, in `except` or `isinstance`."""
    return [base for base in cls.__mro__[1:-1] if base.__module__[:6] not in ("ft_gym", "agents")]


def returned_only(thing):
    """Whether programs only catch or receive this, and never call it."""
    return inspect.isclass(thing) and (issubclass(thing, Exception) or thing.__name__ == "Turn")


def commands(command, path):
    options = [parameter for parameter in command.params if parameter.opts[0].startswith("-")]
    yield path, [flag for option in options for flag in option.opts + option.secondary_opts]
    for name, subcommand in getattr(command, "commands", {}).items():
        yield from commands(subcommand, f"{path} {name}")


def json_keys(main):
    with tempfile.TemporaryDirectory() as folder, contextlib.chdir(folder):
        for command in JSON_COMMANDS:
            with contextlib.redirect_stdout(io.StringIO()) as out, contextlib.suppress(SystemExit):
                main([*command.split(), "--json"])
            name, rows = command.split()[0], map(json.loads, out.getvalue().splitlines())
            Path(f"{name}.json").write_text(out.getvalue())
            yield f"ft-gym {name} --json", sorted({key for row in rows for key in row})


def fields(part, models, path=""):
    """The dotted name of every field in a part of an OpenAPI document."""
    if isinstance(part, list):
        for item in part:
            yield from fields(item, models, path)
    elif isinstance(part, dict):
        if "$ref" in part:
            part = models[part["$ref"].rpartition("/")[2]]
        for name, field in part.get("properties", {}).items():
            yield path + name
            yield from fields(field, models, f"{path}{name}.")
        yield from fields([part[key] for key in part if key != "properties"], models, path)


def routes(document):
    models = document["components"]["schemas"]
    for path, verbs in document["paths"].items():
        for verb, route in verbs.items():
            taken = [parameter["name"] for parameter in route.get("parameters", ())]
            yield (
                f"{verb} {path} takes",
                sorted({*taken, *fields(route.get("requestBody"), models)}),
            )
            yield f"{verb} {path} gives", sorted(set(fields(route["responses"], models)))


def describe(modules):
    """A list of words for each public thing."""
    from agents import cli, server

    surface = {"modules": modules, **dict(python_names(modules))}
    surface["environments"] = [name for name, spec in gymnasium.registry.items() if is_ours(spec)]
    surface.update(commands(typer.main.get_command(cli._application()), "ft-gym"))
    surface.update(json_keys(cli.main))
    surface.update(routes(server.create_app().openapi()))
    return surface


def is_ours(spec):
    return str(spec.entry_point).startswith("ft_gym")


if __name__ == "__main__":
    lines = (
        f"{json.dumps(key)}: {json.dumps(words)}" for key, words in describe(sys.argv[1:]).items()
    )
    print("{\n" + ",\n".join(lines) + "\n}")
