"""The `ft-gym` command. Only `main` is public.

Each subcommand is the function of that name in one of the modules here. They import the kernels and
torch only when they run, so that `--help` is quick.
"""

import functools
import io
import os
import sys
from collections.abc import Callable, Sequence
from inspect import Parameter, Signature, signature
from typing import Annotated, Any

import typer

from agents._errors import OwnCodeError, RunError
from agents.cli._bench import bench
from agents.cli._evaluating import evaluate, report
from agents.cli._exporting import export, export_js, export_onnx, export_page
from agents.cli._games import deal, replay, watch
from agents.cli._hints import hint, serve
from agents.cli._solving import maps, review, solve
from agents.cli._training import ablate, calibrate, train, tune
from ft_gym import InputError

__all__ = ["main"]

_COMMANDS: list[Callable[..., None]] = [  # in the order of `--help`
    *(deal, train, evaluate, watch, solve, hint, serve, review, replay),
    *(report, tune, ablate, export, export_onnx, export_js, export_page, calibrate),
]
_FAILED, _BAD_INPUT, _INTERRUPTED = 1, 2, 130
_TrustOption = Annotated[
    bool, typer.Option("--trust", help="Let a run use the modules in its folder or beside it.")
]


def _with_trust(command: Callable[..., None]) -> Any:
    """A command that can open runs, with the option `--trust`."""

    @functools.wraps(command)
    def trusting(trust: bool, **options: Any) -> None:
        from agents.runs.parts import trust_every_run

        trust_every_run.set() if trust else trust_every_run.clear()
        command(**options)

    option = Parameter("trust", Parameter.KEYWORD_ONLY, default=False, annotation=_TrustOption)
    vars(trusting)["__signature__"] = Signature([*signature(command).parameters.values(), option])
    return trusting


def _application() -> typer.Typer:
    application = typer.Typer(
        help="Forty Thieves solitaire: train agents, compare them, solve deals and give hints.",
        no_args_is_help=True,
        add_completion=False,
        pretty_exceptions_enable=False,
        context_settings={"help_option_names": ["-h", "--help"]},
    )
    # `deal` refuses a negative number as a deal, and `train` takes any config key as an option.
    takes_any_option = {"ignore_unknown_options": True}
    for command in _COMMANDS:
        context = takes_any_option if command in (deal, train) else None
        opens_runs = command not in (deal, solve, replay)
        application.command(context_settings=context)(
            _with_trust(command) if opens_runs else command
        )
    application.add_typer(maps, name="map")
    application.add_typer(bench, name="bench")
    return application


def main(arguments: Sequence[str] | None = None) -> None:
    """Run the command line, and exit: 0 on success, 1 on failure, 2 on bad input, 130 on Ctrl-C."""
    # Idle torch threads would otherwise spin on the cores that our own kernels need.
    os.environ.setdefault("OMP_WAIT_POLICY", "PASSIVE")
    if isinstance(sys.stdout, io.TextIOWrapper) and sys.stdout.encoding == "ascii":
        sys.stdout.reconfigure(encoding="utf-8", errors="surrogateescape")  # for users' names
    try:
        _application()(args=arguments, prog_name="ft-gym")
    except KeyboardInterrupt:
        sys.exit(_INTERRUPTED)
    except BrokenPipeError:
        os.dup2(os.open(os.devnull, os.O_WRONLY), sys.stdout.fileno())
        sys.exit(_FAILED)
    except (InputError, RunError, OSError) as error:
        if isinstance(error, OwnCodeError):
            print(error.trace, file=sys.stderr)
        if isinstance(error, OSError) and error.filename is not None:
            error = OSError(f"{error.filename}: {error.strerror}.")
        print(f"Error: {error}", file=sys.stderr)
        sys.exit(_BAD_INPUT if isinstance(error, InputError) else _FAILED)
