"""What the tests ask workers to do."""

import os
import signal
import subprocess
import sys
import time
from pathlib import Path

from ft_gym import InputError


def square(number):
    return number * number


def process_id(_):
    return os.getpid()


def wait_for(path):
    while not Path(path).exists():
        time.sleep(0.01)


def first_waits_for_last(folder, last, number):
    if number == 0:
        wait_for(folder / str(last))
    (folder / str(number)).touch()
    return number


def chatter(number):
    print("a worker's chatter")
    return number


def refuse(number):
    if number == 3:
        raise InputError("Three will not do.")
    return number


def die(_):
    os.kill(os.getpid(), signal.SIGKILL)


def die_once(folder, number):
    if number == 2 and not (folder / "died").exists():
        (folder / "died").touch()
        die(number)
    return number


def hang(folder, number):
    """Start a child, as the solver does, sign in, and never finish."""
    subprocess.Popen([sys.executable, "-c", "import time; time.sleep(90)"])
    (folder / f"{os.getpid()}.pid").touch()
    wait_for(folder / "never")
