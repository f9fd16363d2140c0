"""`agents.train`, as a program or a notebook calls it."""

import random
import shlex
import signal
import threading

import numpy as np
import pytest
import torch

import agents
from agents.algorithms.common.learner import pick_device
from agents.runs.folder import LATEST
from ft_gym import InputError
from tests.tiny import tiny_config


def process_state():
    return (
        random.getstate(),
        np.random.get_state()[1].tobytes(),
        np.random.get_state()[2],
        torch.get_rng_state().numpy().tobytes(),
        torch.get_num_threads(),
        [signal.getsignal(number) for number in (signal.SIGINT, signal.SIGTERM)],
    )


@pytest.mark.parametrize("algorithm", ["ppo", "dqn", "planner", "distil", "dagger"])
def test_it_prints_nothing_and_leaves_the_process_as_it_was(tmp_path, capfd, algorithm):
    config = tiny_config(algorithm, "steps=256")
    agents.train(config, runs=tmp_path)  # on a new machine, compiling the kernels is announced
    capfd.readouterr()
    before, threads = process_state(), set(threading.enumerate())
    agents.train(config, runs=str(tmp_path))
    assert process_state() == before and set(threading.enumerate()) <= threads
    assert capfd.readouterr() == ("", "")


def test_the_callback_gets_every_update_and_its_dice_are_its_own(tmp_path):
    seen = []

    def callback(step, metrics):
        seen.append((step, metrics, np.random.random()))
        torch.rand(1)

    np.random.seed(5)
    run = agents.train(tiny_config(), runs=tmp_path, callback=callback)
    steps, metrics, rolls = zip(*seen, strict=True)
    assert steps == (256, 512, 768, 1024) and run.status == "finished"
    assert list(rolls) == np.random.RandomState(5).random(4).tolist()
    assert all(type(value) in (float, int) for one in metrics for value in one.values())
    assert all({"train/loss", "time/steps_per_second"} <= one.keys() for one in metrics)
    _, first, last = (row["win_rate"] for row in run.curve)
    assert [one.get("validation/win_rate") for one in metrics] == [None, first, None, last]
    unwatched = agents.train(tiny_config(), runs=tmp_path)
    assert (unwatched.folder / LATEST).read_bytes() == (run.folder / LATEST).read_bytes()


@pytest.mark.parametrize("answer", [False, np.False_])
def test_false_stops_a_run_that_can_then_play(tmp_path, answer):
    run = agents.train(tiny_config(), runs=tmp_path, callback=lambda step, metrics: answer)
    assert (run.status, run.info["steps"], run.info["best"]) == ("stopped", 256, None)
    assert agents.evaluate(run, "1-3")[0].deals == 3


def test_an_error_in_the_callback_passes_through_and_loses_nothing(tmp_path):
    def offline(step, metrics):
        raise ConnectionError("the tracker is down")

    with pytest.raises(ConnectionError, match="tracker"):
        agents.train(tiny_config(), runs=tmp_path, callback=offline)
    run = agents.Run.open(tmp_path / "ppo")
    assert (run.status, run.info["steps"]) == ("interrupted", 256)


def test_the_callers_own_signal_handler_stays_in_charge(tmp_path):
    caught = []
    previous = signal.signal(signal.SIGTERM, lambda *_: caught.append(True))
    try:
        run = agents.train(
            tiny_config(), runs=tmp_path, callback=lambda *_: signal.raise_signal(signal.SIGTERM)
        )
    finally:
        signal.signal(signal.SIGTERM, previous)
    assert run.status == "finished" and len(caught) == 4


def test_auto_takes_a_gpu_only_for_a_network_of_the_users(monkeypatch):
    monkeypatch.setattr(torch.cuda, "is_available", lambda: True)
    ours, own = (tiny_config("ppo", "device=auto", *more) for more in ((), ["network.class=a:Net"]))
    assert (pick_device(ours).type, pick_device(own).type) == ("cpu", "cuda")


def test_it_runs_off_the_main_thread_from_a_dict_and_another_run(tmp_path):
    start, runs = agents.train(tiny_config("ppo", "steps=1"), runs=tmp_path), []
    values, overrides = tiny_config().to_dict(), {"init": start, "steps": np.int64(256)}
    thread = threading.Thread(
        target=lambda: runs.append(agents.train(values, overrides, runs=tmp_path))
    )
    thread.start()
    thread.join()
    assert (runs[0].status, runs[0].config.init) == ("finished", str(start.folder))


def test_it_compares_only_if_asked_and_then_in_silence(tmp_path, capsys):
    config = tiny_config("ppo", "steps=1", "compare.solver_deals=0")
    assert not (agents.train(config, runs=tmp_path).folder / "report").exists()
    run = agents.train(config, runs=tmp_path, compare=True, workers=1)
    assert (run.folder / "report/report.html").is_file() and not capsys.readouterr().out


@pytest.mark.parametrize(
    ("arguments", "message"),
    [
        ({"config": 7}, "A config is a name"),
        ({"overrides": 7}, "as a dict"),
        ({"overrides": {"stepz": 1}}, "did you mean 'steps'"),
        ({"callback": "print"}, "must be a function"),
        ({"resume": "no/such/run"}, "no run folder"),
        ({"overrides": {"compare.agents": ["gredy"]}, "compare": True}, "did you mean 'greedy'"),
    ],
)
def test_bad_arguments_make_no_folder(tmp_path, arguments, message):
    with pytest.raises(InputError, match=message):
        agents.train(**{"config": tiny_config()} | arguments, runs=tmp_path / "runs")
    assert not list(tmp_path.iterdir())


def test_the_command_ends_with_steps_that_work(cli, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    (tmp_path / "small.toml").write_text(tiny_config("ppo", "name=my run").to_toml())
    _, stdout, stderr = cli("train", "small.toml", "--no-compare")
    assert stdout == "Run: runs/my run\n"
    advice = stderr.partition("Next, you can:")[2].splitlines()
    commands = [shlex.split(line.partition("ft-gym ")[2]) for line in advice if "ft-gym" in line]
    assert [command[0] for command in commands] == ["watch", "evaluate", "serve", "train"]
    assert all("runs/my run" in command for command in commands)
    assert cli(*commands[0]).code == cli(*commands[-1], "--no-compare").code == 0


def test_the_bench_times_a_whole_run(cli, tmp_path):
    (path := tmp_path / "small.toml").write_text(
        tiny_config("ppo", "threads=2", "ppo.num_envs=16").to_toml()  # too few games for a replica
    )
    (whole,) = cli("bench", "training", path, "--steps", 512, "--json").rows
    assert whole["steps"] == whole["one_core"]["steps"] == 512
    assert whole["speedup"] == whole["steps_per_second"] / whole["one_core"]["steps_per_second"]
