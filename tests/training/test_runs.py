import errno
import json
import os
import signal
import subprocess
import sys
import time

import pytest
from tensorboard.backend.event_processing.event_accumulator import EventAccumulator

import agents
from agents._errors import RunError
from agents.algorithms.common.environment import TrainingEnv
from agents.players.registry import resolve
from agents.runs.folder import BEST, CHECKPOINT, LATEST, TENSORBOARD, Run
from agents.runs.weights import unpack, unpack_weights
from agents.training import trainer
from ft_gym import InputError
from ft_gym.rules.variants import VARIANTS
from tests.tiny import tiny_config, tiny_learner

ALGORITHMS = ["ppo", "dqn", "planner", "distil", "dagger"]


def train(folder, algorithm="ppo", *overrides, watch=None, **options):
    """`watch()` is called after each validation."""

    def callback(step, metrics):
        return watch() if watch and "validation/win_rate" in metrics else None

    config = tiny_config(algorithm, *overrides)
    return agents.train(config, runs=folder, callback=callback, **options).folder


def resume(folder, *overrides):
    return agents.train(resume=folder, overrides=overrides)


def contents(folder):
    return {path: path.read_bytes() for path in folder.rglob("*") if path.is_file()}


def interrupt():
    signal.raise_signal(signal.SIGINT)
    return True


@pytest.mark.parametrize("algorithm", ALGORITHMS)
def test_a_seed_repeats_a_run_and_no_run_is_overwritten(tmp_path, algorithm):
    folders = [train(tmp_path, algorithm, f"seed={seed}") for seed in (1, 1, 2)]
    assert [folder.name for folder in folders] == [algorithm, f"{algorithm}-2", f"{algorithm}-3"]
    first, again, other = ((folder / LATEST).read_bytes() for folder in folders)
    assert first == again != other
    taught = algorithm in ("distil", "dagger")
    assert resolve(str(folders[0])).teacher == ("lookahead@30" if taught else None)


def test_self_play_does_not_depend_on_the_workers(tmp_path):
    one, two = (train(tmp_path, "planner", "planner.games=40", workers=count) for count in (1, 2))
    assert (one / LATEST).read_bytes() == (two / LATEST).read_bytes()


def test_the_command_trains_compares_and_describes_its_run(cli, tmp_path):
    (config := tmp_path / "small.toml").write_text(tiny_config().to_toml())
    options = ["--runs", tmp_path, "--workers", 1, "--json", "--seed", 4]
    done = cli("train", config, "ppo.n_epochs=2", "--ppo.ent_coef", "0.02", *options)
    assert done.code == 0 and done.rows[-1] == {"run": str(tmp_path / "ppo")}
    compared = {row.get("agent") for row in done.rows}
    assert {str(tmp_path / "ppo"), "random", "greedy", "lookahead", "solver"} <= compared
    run = Run.open(tmp_path / "ppo")
    assert (run.config.seed, run.config.ppo.n_epochs, run.config.ppo.ent_coef) == (4, 2, 0.02)
    assert run.info["status"] == "finished" and "torch" in run.info["versions"]
    assert run.info["best"]["wins"] == max(row["wins"] for row in run.curve)
    events = EventAccumulator(str(run.folder / TENSORBOARD)).Reload()
    plotted = [(event.step, event.value) for event in events.Scalars("validation/win_rate")]
    assert plotted == [(row["steps"], pytest.approx(row["win_rate"])) for row in run.curve]


def test_the_best_weights_are_kept_beside_the_latest(tmp_path, monkeypatch):
    wins, real, kept = iter([20, 3, 9, 5, 1]), trainer.validate, []
    monkeypatch.setattr(trainer, "validate", lambda *given: real(*given) | {"wins": next(wins)})

    def watch():
        kept.append((tmp_path / "ppo" / LATEST).read_bytes())
        return True

    folder = train(tmp_path, "ppo", "validation.times=4", watch=watch)
    assert (folder / BEST).read_bytes() == kept[1] != (folder / LATEST).read_bytes()


@pytest.mark.parametrize("algorithm", ALGORITHMS)
def test_ctrl_c_saves_and_resume_carries_on(tmp_path, algorithm):
    with pytest.raises(KeyboardInterrupt):
        train(tmp_path, algorithm, "steps=2048", watch=interrupt)
    stopped = Run.open(tmp_path / algorithm)
    assert stopped.info["status"] == "interrupted" and 0 < stopped.info["steps"] < 2048
    first, resumed = stopped.curve, resume(stopped.folder)
    assert resumed.info["status"] == "finished" and resumed.curve[:-1] == first
    assert resumed.info["cpu_seconds"] >= stopped.info["cpu_seconds"]
    if algorithm == "ppo":  # the others refill a buffer that checkpoints leave out
        whole = train(tmp_path, algorithm, "steps=2048")
        assert (whole / LATEST).read_bytes() == (resumed.folder / LATEST).read_bytes()


@pytest.mark.parametrize("algorithm", ALGORITHMS)
def test_a_checkpoint_restores_the_optimiser_and_the_counters(tmp_path, algorithm):
    folder = train(tmp_path, algorithm)
    arrays, notes = unpack((folder / CHECKPOINT).read_bytes(), folder)
    assert any(name.endswith("exp_avg_sq") for name in arrays)
    learner = tiny_learner(algorithm)
    learner.load_state_dict(arrays)
    again = learner.state_dict()
    assert notes["steps"] >= 1024
    assert {k: v.tobytes() for k, v in again.items()} == {k: v.tobytes() for k, v in arrays.items()}


def test_a_killed_run_resumes_to_the_same_weights(tmp_path):
    settings = ("steps=20000", "validation.times=10")
    (config := tmp_path / "killed.toml").write_text(tiny_config("ppo", *settings).to_toml())
    folder = tmp_path / "ppo"
    command = [sys.executable, "-m", "agents.cli", "train", config, "--runs", tmp_path]
    with subprocess.Popen([*command, "--no-compare"]) as process:
        while not (folder / BEST).exists() and process.poll() is None:
            time.sleep(0.01)
        process.send_signal(signal.SIGSTOP)
        with pytest.raises(InputError, match="Another process is training"):
            resume(folder)
        process.kill()
    assert Run.open(folder).info["steps"] < 20000
    (folder / ".cut-short.partial").touch()
    resumed, whole = resume(folder), Run.open(train(tmp_path, "ppo", *settings))
    assert not list(folder.glob(".*.partial"))
    assert (folder / LATEST).read_bytes() == (whole.folder / LATEST).read_bytes()
    assert [row["wins"] for row in resumed.curve] == [row["wins"] for row in whole.curve]
    plotted = EventAccumulator(str(folder / TENSORBOARD)).Reload().Scalars("validation/win_rate")
    assert sorted({event.step for event in plotted}) == [row["steps"] for row in whole.curve]


def test_a_full_disk_keeps_the_last_checkpoint(tmp_path, monkeypatch):
    def full(_):
        raise OSError(errno.ENOSPC, os.strerror(errno.ENOSPC))

    def fill():
        monkeypatch.setattr(os, "fsync", full)
        return True

    with pytest.raises(RunError, match=r"write .*\.safetensors: No space left.*--resume.*step 512"):
        train(tmp_path, watch=fill)
    monkeypatch.undo()
    assert not list((tmp_path / "ppo").glob(".*.partial"))
    resume(tmp_path / "ppo")
    assert (tmp_path / "ppo" / LATEST).read_bytes() == (train(tmp_path) / LATEST).read_bytes()


@pytest.mark.parametrize("algorithm", ["ppo", "dqn"])
def test_a_nan_loss_stops_the_run_and_keeps_the_last_good_checkpoint(
    tmp_path, monkeypatch, algorithm
):
    def poisoned(self, progress):
        self.reward_weight = float("nan") if progress >= 0.5 else 1.0

    monkeypatch.setattr(TrainingEnv, "fade", poisoned)
    with pytest.raises(RunError, match=r"NaN.*checkpoint from step 512"):
        train(tmp_path, algorithm)
    folder = tmp_path / algorithm
    assert unpack_weights((folder / LATEST).read_bytes(), folder).arrays
    monkeypatch.undo()
    assert resume(folder).info["status"] == "finished"


@pytest.mark.parametrize(
    ("target", "file"),
    [("os.fsync", "config.toml"), ("agents.training.display.RecordWriter.write", "tfevents")],
)
def test_a_full_disk_at_the_start_names_the_file(cli, tmp_path, monkeypatch, target, file):
    def full(*_):
        raise OSError(errno.ENOSPC, os.strerror(errno.ENOSPC))

    (config := tmp_path / "small.toml").write_text(tiny_config().to_toml())
    monkeypatch.setattr(target, full)
    code, _, stderr = cli("train", config, "--runs", tmp_path, "--no-compare")
    assert code == 1 and stderr.startswith(f"Error: Cannot write {tmp_path / 'ppo'}")
    assert file in stderr and "No space left" in stderr


def test_a_resume_that_does_not_fit_leaves_the_run_untouched(cli, tmp_path):
    folder = train(tmp_path)
    (folder / CHECKPOINT).write_bytes((folder / CHECKPOINT).read_bytes()[:5000])
    before = contents(folder)
    for arguments, message in [
        (["network.width=64"], "trained with network.width = 32, not 64"),
        (["dqn"], "trained with algorithm = 'ppo'"),
        (["--steps", 5000], "cut short"),
    ]:
        code, _, stderr = cli("train", "--resume", folder, *arguments)
        assert code == 2 and message in stderr
        assert contents(folder) == before


def test_a_run_keeps_its_cores_when_it_resumes_on_a_larger_machine(tmp_path, monkeypatch, capsys):
    values = {key: value for key, value in tiny_config().to_dict().items() if key != "threads"}
    values["device"] = "auto"
    monkeypatch.setattr("agents.runs.config.cores", lambda: 1)
    whole = agents.train(values, runs=tmp_path, verbose=True)
    assert capsys.readouterr().err.startswith(f"Training ppo into {whole.folder} (cpu, 1 core)\n")
    stopped = agents.train(values, runs=tmp_path, callback=lambda step, _: step < 512)
    monkeypatch.setattr("agents.runs.config.cores", lambda: 16)
    resumed = agents.train(values, resume=stopped)
    assert (resumed.info["threads"], resumed.info["device"]) == (1, "cpu")
    assert (resumed.folder / LATEST).read_bytes() == (whole.folder / LATEST).read_bytes()


def test_a_file_that_a_viewer_holds_open_is_written_at_the_next_save(tmp_path, monkeypatch):
    wins, real, write = iter([0, 9, 1] * 2), trainer.validate, trainer.write_atomically
    refused = []

    def held_once(path, data):
        if path.name == BEST and not refused:
            refused.append(path)
            raise PermissionError(errno.EACCES, "Access is denied", str(path))
        write(path, data)

    monkeypatch.setattr(trainer, "validate", lambda *given: real(*given) | {"wins": next(wins)})
    monkeypatch.setattr(trainer, "write_atomically", held_once)
    held, free = train(tmp_path), train(tmp_path)
    assert refused == [held / BEST] and Run.open(held).status == "finished"
    assert (held / BEST).read_bytes() == (free / BEST).read_bytes() != (free / LATEST).read_bytes()


def test_a_planner_has_not_finished_until_it_is_calibrated(tmp_path, monkeypatch):
    def stopped(run, *_):
        assert Run.open(run.folder).status == "running"  # as a kill would leave it
        raise KeyboardInterrupt

    with monkeypatch.context() as patched, pytest.raises(KeyboardInterrupt):
        patched.setattr(trainer, "store_calibration", stopped)
        train(tmp_path, "planner", "steps=1")
    assert Run.open(tmp_path / "planner").status == "interrupted"
    run = resume(tmp_path / "planner")
    assert run.status == "finished" and resolve(run).weights[0].label.calibration


def test_an_accented_name_trains_in_an_ascii_locale(tmp_path):
    (tmp_path / "config.toml").write_text(tiny_config("ppo", "name=café").to_toml(), "utf-8")
    ascii_only = {"LC_ALL": "C", "PYTHONUTF8": "0", "PYTHONCOERCECLOCALE": "0"}
    command = [sys.executable, "-m", "agents.cli", "train", tmp_path / "config.toml", "steps=1"]
    command += ["--runs", tmp_path, "--no-compare"]
    printed = subprocess.check_output(command, env=os.environ | ascii_only)
    assert printed.decode().split()[-1] == str(tmp_path / "café")
    assert Run.open(tmp_path / "café").config.name == "café"


def test_a_finished_run_can_be_lengthened(tmp_path):
    longer = resume(train(tmp_path), "steps=2048")
    assert (longer.info["steps"], longer.config.steps) == (2048, 2048)


def test_init_starts_from_other_weights_even_of_another_variant(tmp_path):
    settings = ("init=ppo", "network.width=64", "steps=1", "ppo.learning_rate=1e-30")
    start = unpack_weights((train(tmp_path, "ppo", *settings) / LATEST).read_bytes(), "run")
    shipped = resolve("ppo").weights[0]
    assert start.label.variant == "mini"
    assert start.arrays["kinds"] == pytest.approx(shipped.arrays["kinds"])
    taught = train(tmp_path, "ppo", f"init={train(tmp_path, 'distil')}")
    assert resolve(str(taught)).teacher == "lookahead@30"


@pytest.mark.parametrize(
    ("setting", "message"),
    [
        ("init=ppo", "network.width 64, but the config has 32"),
        ("init=planner", "cannot start from planner weights"),
        ("init=greedy", "no weights"),
        ("device=cuda:99", "no device"),
    ],
)
def test_a_run_that_cannot_start_makes_no_folder(tmp_path, setting, message):
    with pytest.raises(InputError, match=message):
        train(tmp_path, "ppo", setting)
    assert not list(tmp_path.iterdir())


@pytest.mark.parametrize("variant", [*VARIANTS, "ranks=3,columns=2,depth=8,build=alternating"])
@pytest.mark.parametrize(
    ("algorithm", "stock"), [("ppo", "open"), ("dqn", "hidden"), ("planner", "open")]
)
def test_every_variant_trains_by_config_alone(tmp_path, algorithm, stock, variant):
    settings = (f"env.variant={variant}", f"env.stock={stock}", "steps=1", "validation.deals=20001")
    spec = resolve(str(train(tmp_path, algorithm, *settings)))
    assert spec.sees_stock == (stock == "open")


@pytest.mark.parametrize(
    ("name", "text", "message"),
    [
        ("run.json", "{", "run.json is damaged"),
        ("run.json", json.dumps({"format": 9}), "has format 9"),
        ("config.toml", None, "it has no config.toml"),
        (BEST, None, "best.safetensors is missing"),
    ],
)
def test_a_damaged_run_folder_gets_one_sentence(cli, tmp_path, name, text, message):
    path = train(tmp_path, "ppo", "steps=1") / name
    path.unlink() if text is None else path.write_text(text)
    code, _, stderr = cli("evaluate", path.parent, "--deals", "1-2")
    assert code == 2 and message in stderr and stderr.count("\n") == 1
