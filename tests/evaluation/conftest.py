"""Users' own agents, in a module that the tests and their workers can import, and a full disk."""

import contextlib
import sys

import pytest

SOURCE = """
import os, pathlib, signal

def first(turn):
    return turn.moves[0]

def peeking(turn):
    return turn.moves[0]
peeking.sees_stock = True

def illegal(turn):
    return "0-1x9"

def failing(turn):
    return 1 / 0

calls = 0

def stopping(turn):
    '''Plays as `first`, but sends the job a signal if a file asks for one.'''
    global calls
    calls += 1
    order = pathlib.Path("stop")
    if calls == 3000 and order.exists():
        number, job = map(int, order.read_text().split())
        order.unlink()
        os.kill(job, number)
    return first(turn)
"""


@pytest.fixture
def own_agents(tmp_path, monkeypatch):
    """The working folder, with the module `own` in it."""
    (tmp_path / "own.py").write_text(SOURCE)
    monkeypatch.chdir(tmp_path)
    monkeypatch.syspath_prepend(tmp_path)
    yield tmp_path
    sys.modules.pop("own", None)


@pytest.fixture
def small_disk():
    """Within `small_disk(size)`, a write past that many bytes of a file fails as on a full disk."""
    resource = pytest.importorskip("resource")

    @contextlib.contextmanager
    def limited(size):
        before = resource.getrlimit(resource.RLIMIT_FSIZE)
        resource.setrlimit(resource.RLIMIT_FSIZE, (size, before[1]))
        try:
            yield
        finally:
            resource.setrlimit(resource.RLIMIT_FSIZE, before)

    return limited
