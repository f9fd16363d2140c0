"""`train`: a whole run, from a config to its folder."""

import contextlib
import os
import sys
import warnings
from pathlib import Path

from agents._jobs.pool import Pool
from agents.players.playing import play_deals
from agents.players.registry import load_player, resolve, transferred, whoever_plays
from agents.reports.compare import REPORT_FOLDER, YARDSTICK, compare_runs
from agents.reports.files import claim_report
from agents.runs.config import Config, ConfigSource, load_config
from agents.runs.folder import Run
from agents.runs.values import Overrides
from agents.training.replicas import start_learner
from agents.training.starting import made_of, prepare_new, prepare_resumed, resumed_config
from agents.training.trainer import Callback, Trainer
from ft_gym._children import Child, Link
from ft_gym._errors import InputError, quote
from ft_gym.game import Game


def train(
    config: ConfigSource = None,
    overrides: Overrides | None = None,
    *,
    runs: str | os.PathLike[str] = "runs",
    callback: Callback | None = None,
    resume: str | os.PathLike[str] | None = None,
    compare: bool = False,
    workers: int | None = None,
    ray: str | None = None,
    verbose: bool = False,
    as_json: bool = False,
) -> Run:
    """Train an agent into a new run folder, or carry on a run that was stopped.

    It needs no `__main__` guard. It leaves the caller's random state, torch's thread count and the
    signal handlers as it found them.

    Args:
        config: The name of one of our configs, a TOML file, a dict of values, or a `Config`.
            By default it is `ppo`, or with `resume` that run's own.
        overrides: Values to replace in it, by dotted or nested key, as in
            `{"steps": 100_000, "ppo.ent_coef": 0.01}`. `network.class`, `env.observation`,
            `env.reward` and `algorithm` take your own classes and functions.
        runs: The folder in which the run's folder is made.
        callback: Called as `callback(step, metrics)` after each update, with a dict of numbers such
            as `train/loss`. After a validation it also has `validation/win_rate`. If it returns
            `False`, the run is saved and stops.
        resume: A run, or its folder, to carry on from its last checkpoint.
        compare: Whether to end by playing the run against the config's `[compare]`, and to write
            that report into the run's folder.
        workers: How many processes play the games of `planner` and `distil`, and the comparison.
        ray: The address of a Ray cluster to play the games of `planner` and `distil` on.
        verbose: Whether to show progress and print the comparison, as the command does.
        as_json: With `verbose`, print the comparison as JSON Lines.

    Returns:
        The run, which `load` and `evaluate` take as an agent.

    Raises:
        InputError: The config or one of your parts cannot be used. Where that can be known in
            advance, no folder has been made. An exception in your own code passes through as it is.
        RuntimeError: The loss turned NaN, or a file could not be written. The last checkpoint
            stands.
        KeyboardInterrupt: After Ctrl-C or SIGTERM, once the run has been saved.
    """
    if callback is not None and not callable(callback):
        raise InputError(f"The callback must be a function, not {quote(callback)}.")
    run = None if resume is None else Run.open(resume)
    overrides = overrides or {}
    checked = resumed_config(run, config, overrides) if run else load_config(config, overrides)
    checked = checked.with_threads()
    if compare:
        check_comparison(checked, workers, run)
    if left_out := checked.env.playable_starts()[1]:
        print(left_out, file=sys.stderr) if verbose else warnings.warn(left_out, stacklevel=2)
    if run is None:
        named = made_of(checked)  # before any of the user's code has run
        with contextlib.ExitStack() as stack:
            if compare and checked.threads > 1:
                stack.callback(Child(_compile_for_comparison).close)
            replicas = stack.enter_context(start_learner(checked, workers, ray))
            label = prepare_new(replicas)
            run = Run.create(checked, Path(runs), named)
            with run.locked():
                Trainer(run, replicas, label, None, verbose).run(callback)
    else:
        with run.locked(), start_learner(checked, workers, ray) as replicas:
            label, metadata = prepare_resumed(replicas, run)
            if checked.steps != run.config.steps and checked.steps <= replicas.learner.steps:
                raise InputError(f"{run.folder} is already at step {replicas.learner.steps:,}.")
            run.set_config(checked)
            Trainer(run, replicas, label, metadata, verbose).run(callback)
    if compare:
        compare_runs([run], workers, verbose, as_json)
    return run


def _compile_for_comparison(_: Link) -> None:
    """Play a game as the report will, so that a first run compiles that beside its own kernels."""
    game = Game(1, "mini")
    game.play_line(play_deals(load_player(resolve(YARDSTICK), game.rules), game.rules, [1])[0].line)


def check_config(config: Config) -> None:
    """Raise whatever `train` would before it makes a folder, without training."""
    with start_learner(load_config(config, {"threads": 1, "device": "cpu"}), 1) as replicas:
        prepare_new(replicas)


def check_comparison(config: Config, workers: int | None, resumed: Run | None = None) -> None:
    """Raise `InputError` now, and not after an hour of training, if the comparison would."""
    if resumed and (resumed.folder / REPORT_FOLDER).exists():
        claim_report(resumed.folder / REPORT_FOLDER)
    Pool(workers).close()
    for agent in set(config.compare.agents) - {"solver"}:
        rules = config.env.rules
        load_player(transferred(whoever_plays(resolve(agent), rules), rules), rules)
