import builtins
import contextlib
import io
import os
import sys

import pytest

from ft_gym._children import Child, cores


def test_a_child_loads_only_what_its_program_needs():
    def program(parent):
        parent.send([name for name in parent.receive() if name in sys.modules])

    with contextlib.closing(Child(program)) as child:
        child.send(["ft_gym", "numpy", "pickle"])
        assert child.receive() == ["pickle"]
        with pytest.raises(EOFError):
            child.receive()


def test_a_program_that_fails_says_why(capfd):
    with contextlib.closing(Child(lambda parent: 1 / 0)) as child, pytest.raises(EOFError):
        child.receive()
    assert "ZeroDivisionError" in capfd.readouterr().err


@pytest.mark.skipif(sys.platform != "linux", reason="containers' quotas are Linux's")
@pytest.mark.parametrize(("quota", "expected"), [("200000", 2), ("50000", 1), ("max", 48)])
def test_cores_obey_a_containers_quota_and_the_affinity(monkeypatch, quota, expected):
    cores()
    limit, exists, real_open = "/sys/fs/cgroup/cpu.max", os.path.exists, open

    def opened(path, *rest, **more):
        return io.StringIO(f"{quota} 100000") if path == limit else real_open(path, *rest, **more)

    monkeypatch.setattr(os, "cpu_count", lambda: 64)
    monkeypatch.setattr(os, "sched_getaffinity", lambda _: set(range(48)))
    monkeypatch.setattr(os.path, "exists", lambda path: path == limit or exists(path))
    monkeypatch.setattr(builtins, "open", opened)
    assert cores() == expected
