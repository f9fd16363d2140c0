"""`agents.evaluate`, as a script or a notebook calls it."""

import json
import random
import signal
import subprocess
import sys
import threading

import numpy as np
import pytest
import torch

import agents
from agents.runs.folder import SHIPPED
from ft_gym import InputError


def first(turn):
    return turn.moves[0]


def untimed(rows):
    return [row | {"seconds": 0} for row in rows]


def test_the_rows_are_those_of_the_command(cli):
    results = agents.evaluate(["solver", "greedy"], range(1, 9), variant="mini")
    command = ["solver", "greedy", "--deals", "1-8", "--variant", "mini", "--workers", 1]
    assert untimed(json.loads(json.dumps(results))) == untimed(
        cli("evaluate", *command, "--json").rows
    )
    assert results["greedy"].wins == results[1]["wins"] == (results.home["greedy"] == 48).sum()
    assert results.pairs[0].only_first == results[0].wins - results[1].wins
    assert "Sees the stock" in str(results) and "<table>" in results._repr_html_()


def test_every_kind_of_agent_gets_a_row_of_its_own_in_order():
    run = agents.Run.open(SHIPPED / "planner-mini")
    given = ["greedy", run, agents.load(run), first, lambda turn: None, lambda turn: None]
    results = agents.evaluate(given, "1-3")
    names = ["greedy", str(run.folder), f"{run.folder} #2", "first", "<lambda>", "<lambda> #2"]
    assert [row.agent for row in results] == names
    assert {row.variant for row in results} == {"mini"}
    assert results[1].mean_home == results[2].mean_home > results[4].mean_home == 0
    assert agents.evaluate({"mine": first}, [3, 3]).deals == [3]


def test_it_prints_nothing_and_leaves_the_caller_as_it_was(capfd, tmp_path):
    def caller():
        handlers = [signal.getsignal(number) for number in (signal.SIGINT, signal.SIGTERM)]
        generators = random.getstate(), np.random.get_state()[1].tolist()
        threads = torch.get_num_threads(), threading.enumerate()
        return handlers, generators, torch.get_rng_state().tolist(), threads

    before = caller()
    agents.evaluate(
        ["random", "ppo"], "1-3", games=tmp_path / "games", journal=tmp_path / "journal"
    )
    assert caller() == before
    assert capfd.readouterr() == ("", "")
    assert sorted(path.name for path in tmp_path.iterdir()) == ["games", "journal"]


def test_a_batched_agent_gets_large_batches_even_of_few_deals():
    class Resigner:
        def act_batch(self, turns):
            sizes.append(len(turns))
            return [None] * len(turns)

    sizes = []
    agents.evaluate(Resigner, "1-130")
    assert sizes == [100, 30]


def test_a_remark_on_the_deals_is_a_warning(capfd):
    with pytest.warns(UserWarning, match="duplicate"):
        assert agents.evaluate("greedy", "3,1,3").deals == [3, 1]
    assert capfd.readouterr() == ("", "")


def test_a_script_with_no_main_guard_shares_its_functions_with_workers(tmp_path):
    (script := tmp_path / "script.py").write_text(
        "import os, agents\n"
        "print('begun')\n"
        "parent, last = os.getpid(), -1\n"
        "def elsewhere(turn):\n"
        "    assert os.getpid() != parent\n"
        "    return turn.moves[last]\n"
        "class Batched:\n"
        "    def act_batch(self, turns): return [elsewhere(turn) for turn in turns]\n"
        "given = [elsewhere, Batched(), '__main__:elsewhere']\n"
        "rows = agents.evaluate(given, '1-4', variant='mini', workers=2)\n"
        "print(len(rows), len({row.mean_home for row in rows}))\n"
    )
    assert subprocess.check_output([sys.executable, script], text=True) == "begun\n3 1\n"


def test_an_agent_that_cannot_be_pickled_plays_here_with_a_warning():
    lock, turns = threading.Lock(), []

    def locking(turn):
        with lock:
            turns.append(turn)

    with pytest.warns(UserWarning, match="locking cannot be pickled.*in this process"):
        agents.evaluate(locking, "1-40", workers=2)
    assert len(turns) == 40


def test_a_journal_never_answers_for_an_object_that_has_changed(tmp_path):
    class Model:
        def __call__(self, turn):
            return turn.moves[self.choice]

    model, options = Model(), {"variant": "mini", "journal": tmp_path / "journal"}
    model.choice = 0
    assert agents.evaluate(model, "1-3", **options) == agents.evaluate(model, "1-3", **options)
    model.choice = -1
    with pytest.raises(InputError, match="different job"):
        agents.evaluate(model, "1-3", **options)


def test_an_error_in_an_agent_keeps_its_traceback(cli, own_agents):
    with pytest.raises(InputError, match="On deal 4") as raised:
        agents.evaluate(lambda turn: {}["missing"], 4)
    assert isinstance(raised.value.__cause__, KeyError)
    outcome = cli("evaluate", "own:failing", "--deals", "4", "--workers", 1)
    assert outcome.code == 2
    assert "in failing\n    return 1 / 0" in outcome.stderr


@pytest.mark.parametrize(
    ("arguments", "message"),
    [
        ({"agents": []}, "From 1 to 100 agents"),
        ({"agents": [3]}, "An agent is a name"),
        ({"deals": [1.5]}, "1.5"),
        ({"seed": -1}, "seed must be"),
        ({"workers": "2"}, "workers must be"),
        ({"solver_deals": 0}, "solver_deals must be"),
    ],
)
def test_bad_arguments_are_named(arguments, message):
    with pytest.raises(InputError, match=message):
        agents.evaluate(**{"agents": "greedy", "deals": 1} | arguments)
