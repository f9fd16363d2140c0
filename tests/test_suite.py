"""The suite cannot hang: every test has a time limit, and Ctrl-C reaches what a test starts."""

import signal
import subprocess
import sys

INTERRUPT_ITSELF = "import signal; signal.raise_signal(signal.SIGINT)"


def test_a_test_runs_against_a_clock():
    seconds_left, _ = signal.getitimer(signal.ITIMER_REAL)
    assert 0 < seconds_left <= 600


def test_ctrl_c_stops_a_child():
    child = subprocess.run([sys.executable, "-c", INTERRUPT_ITSELF], capture_output=True)
    assert b"KeyboardInterrupt" in child.stderr


def test_that_also_holds_in_a_background_job():
    pytest = [sys.executable, "-m", "pytest", f"{__file__}::test_ctrl_c_stops_a_child"]
    job = subprocess.run(["sh", "-c", '"$@" & wait $!', "sh", *pytest], capture_output=True)
    assert job.returncode == 0, job.stdout.decode()
