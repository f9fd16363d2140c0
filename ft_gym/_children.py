"""Child processes that exchange pickles with their parent, and how many cores there are for them.

A child is a fresh interpreter that runs this file. It is never forked, as a fork copies the locks
that torch's and Numba's threads hold, and it does not import the caller's main module, as
`multiprocessing` would. This file imports nothing of the project, so a child loads only what its
program needs.
"""

import contextlib
import functools
import math
import os
import pickle
import queue
import signal
import subprocess
import sys
import threading
import traceback
from collections.abc import Callable
from pathlib import Path
from typing import IO, Any

import cloudpickle

_ONE_THREAD = dict.fromkeys(("OMP_NUM_THREADS", "MKL_NUM_THREADS", "OPENBLAS_NUM_THREADS"), "1")
_QUOTA_FILES = ["cpu.max"], ["cpu/cpu.cfs_quota_us", "cpu/cpu.cfs_period_us"]  # cgroups 2 and 1

# Arguments for `Popen`. A child in a group of its own gets no Ctrl-C from the terminal, so that
# its parent alone decides how the job stops.
if sys.platform == "win32":
    OWN_GROUP: dict[str, Any] = {"creationflags": subprocess.CREATE_NEW_PROCESS_GROUP}
else:
    OWN_GROUP: dict[str, Any] = {"start_new_session": True}


def cores() -> int:
    """How many cores this process may use, given its affinity and its container's CPU quota."""
    count = len(os.sched_getaffinity(0)) if sys.platform == "linux" else os.cpu_count() or 1
    for names in _QUOTA_FILES:
        with contextlib.suppress(OSError, ValueError):  # a quota of `max` or -1 is none
            texts = (Path("/sys/fs/cgroup", name).read_text() for name in names)
            quota, period = map(int, " ".join(texts).split())
            return min(count, math.ceil(quota / period)) if quota > 0 else count
    return count


def kill_group(leader: int) -> None:
    """Kill the process of that id, which was started with `OWN_GROUP`, and all that it started."""
    if sys.platform == "win32":
        subprocess.run(["taskkill", "/F", "/T", "/PID", str(leader)], capture_output=True)
    else:
        # macOS answers with PermissionError when the group holds only zombies.
        with contextlib.suppress(ProcessLookupError, PermissionError):
            os.killpg(leader, signal.SIGKILL)


class Link:
    """One end of a connection. What the other end could not import travels by value."""

    def __init__(self, read: Callable[[], bytes], outgoing: IO[bytes]) -> None:
        self._read, self._outgoing = read, outgoing

    def send(self, value: Any) -> None:
        """Hand a value to the other end. If that has gone, the next `receive` says so."""
        packed = cloudpickle.dumps(value)
        with contextlib.suppress(OSError, ValueError):
            pickle.dump(packed, self._outgoing)
            self._outgoing.flush()

    def receive(self) -> Any:
        """Wait for the next value from the other end, or raise `EOFError` if that has gone."""
        try:
            packed = self._read()
        except (OSError, ValueError, pickle.UnpicklingError):
            raise EOFError from None
        return pickle.loads(packed)


class Child(Link):
    """A process that runs `program(parent)`, where `parent` is its `Link` to this one.

    It ends with `close`, or when this process does, however that ends. What it prints goes to
    standard error, and its numerical libraries start with one thread.
    """

    def __init__(self, program: Callable[[Link], object]) -> None:
        self._process = process = subprocess.Popen(
            [sys.executable, "-P", __file__, program.__name__],  # the name is for `ps` to show
            stdin=subprocess.PIPE,
            stdout=subprocess.PIPE,
            env=os.environ | _ONE_THREAD | {"PYTHONPATH": os.pathsep.join(sys.path)},
            **OWN_GROUP,
        )
        assert process.stdin and process.stdout
        super().__init__(functools.partial(pickle.load, process.stdout), process.stdin)
        self.send(program)

    def close(self) -> None:
        """Kill the process, and wait until it has gone. Any thread may call this."""
        if self._process.returncode is None:
            kill_group(self._process.pid)
        with contextlib.suppress(OSError), self._process:  # closes its pipes, and waits
            pass


def _leave() -> None:
    """End this child at once, with any process that its program has started."""
    kill_group(os.getpid())
    os._exit(1)


def _listen(incoming: IO[bytes], inbox: queue.SimpleQueue[bytes]) -> None:
    """Read on a thread of its own, so that a closed pipe ends the child in mid-work."""
    try:
        while True:
            inbox.put(pickle.load(incoming))
    finally:
        _leave()


def _run_program() -> None:
    incoming, outgoing = os.fdopen(os.dup(0), "rb"), os.fdopen(os.dup(1), "wb")
    os.dup2(os.open(os.devnull, os.O_RDONLY), 0)
    os.dup2(2, 1)
    sys.stdout = sys.stderr
    inbox: queue.SimpleQueue[bytes] = queue.SimpleQueue()
    threading.Thread(target=_listen, args=(incoming, inbox), daemon=True).start()
    parent = Link(inbox.get, outgoing)
    try:
        parent.receive()(parent)
    except Exception:
        traceback.print_exc()
    finally:
        _leave()


if __name__ == "__main__":
    _run_program()
