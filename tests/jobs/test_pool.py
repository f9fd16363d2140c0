import itertools
import os
import signal
import subprocess
import sys
import time
from functools import partial

import psutil
import pytest

from agents._errors import RunError
from agents._jobs.journal import Journal
from agents._jobs.pool import Pool, batches
from ft_gym import InputError


@pytest.fixture(scope="module")
def pool(tasks):
    with Pool(2) as pool:
        yield pool


def test_results_come_in_order_when_they_finish_out_of_it(pool, tasks, tmp_path):
    function = partial(tasks.first_waits_for_last, tmp_path, 9)
    assert list(pool.map(function, range(10))) == list(range(10))


def test_one_worker_or_one_task_stays_in_this_process(pool, tasks):
    with Pool(1) as alone:
        assert set(alone.map(tasks.process_id, range(3))) == {os.getpid()}
    assert list(pool.map(tasks.process_id, [1])) == [os.getpid()]
    assert os.getpid() not in pool.map(tasks.process_id, [1, 2])


def test_tasks_are_taken_no_further_ahead_than_asked(pool, tasks):
    endless = itertools.count()
    results = pool.map(tasks.square, endless, ahead=3)
    assert list(itertools.islice(results, 5)) == [0, 1, 4, 9, 16]
    assert next(endless) == 4 + 3


@pytest.mark.parametrize("workers", [1, 2])
def test_what_a_task_prints_stays_off_standard_output(tasks, capfd, workers):
    with Pool(workers) as pool:
        assert list(pool.map(tasks.chatter, range(2))) == [0, 1]
    printed = capfd.readouterr()
    assert printed.out == ""
    assert printed.err.count("chatter") == 2


def test_a_function_that_no_worker_could_import_travels_by_value(pool):
    offset = 10
    assert list(pool.map(lambda task: task() + offset, [lambda: 1, lambda: 2])) == [11, 12]


def test_a_workers_error_is_raised_as_itself(pool, tasks):
    with pytest.raises(InputError) as raised:
        list(pool.map(tasks.refuse, range(6)))
    assert str(raised.value) == "Three will not do."


def test_a_dead_workers_task_is_run_again(pool, tasks, tmp_path):
    assert list(pool.map(partial(tasks.die_once, tmp_path), range(6))) == list(range(6))
    assert (tmp_path / "died").exists()


def test_a_task_that_always_kills_its_worker_ends_the_job(tasks):
    with Pool(2) as pool, pytest.raises(RunError, match="died 3 times"):
        list(pool.map(tasks.die, iter([1])))


@pytest.mark.parametrize("workers", [1, 2])
def test_a_journal_answers_for_the_tasks_that_it_holds(tasks, tmp_path, workers):
    with Journal(tmp_path / "journal", {}) as journal, Pool(workers) as pool:
        journal.write(2, "kept")
        assert list(pool.map(tasks.square, range(4), journal=journal)) == [0, 1, "kept", 9]
        assert len(journal) == 4


@pytest.mark.parametrize("stop", [signal.SIGINT, signal.SIGKILL])
def test_no_worker_outlives_its_job(tasks, tmp_path, stop):
    program = (
        "import functools, pathlib, signal, sys, job_tasks\n"
        "from agents._jobs.pool import Pool\n"
        "signal.signal(signal.SIGINT, signal.default_int_handler)\n"
        "with Pool(2) as pool:\n"
        "    list(pool.map(functools.partial(job_tasks.hang, pathlib.Path(sys.argv[1])), [1, 2]))"
    )
    with subprocess.Popen([sys.executable, "-c", program, tmp_path], stderr=subprocess.PIPE) as job:
        while len(list(tmp_path.glob("*.pid"))) < 2:
            assert job.poll() is None
            time.sleep(0.02)
        job.send_signal(stop)
        # The workers and their children share this pipe, so it closes only when all have gone.
        job.communicate(timeout=60)
    if stop == signal.SIGINT:
        assert not any(psutil.pid_exists(int(path.stem)) for path in tmp_path.glob("*.pid"))


@pytest.mark.parametrize("workers", [0, -1, 5000])
def test_a_senseless_number_of_workers_is_refused(workers):
    with pytest.raises(InputError, match="1 to 1024"):
        Pool(workers)


def test_batches_keep_the_remainder():
    assert list(batches(range(5), 2)) == [[0, 1], [2, 3], [4]]
