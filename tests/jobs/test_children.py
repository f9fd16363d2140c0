import contextlib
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
@pytest.mark.parametrize(
    ("files", "expected"),
    [
        ({"cpu.max": "200000 100000"}, 2),
        ({"cpu.max": "50000 100000"}, 1),
        ({"cpu.max": "max 100000"}, 48),
        ({"cpu.cfs_quota_us": "250000", "cpu.cfs_period_us": "100000"}, 3),
        ({"cpu.cfs_quota_us": "-1", "cpu.cfs_period_us": "100000"}, 48),
        ({}, 48),
    ],
)
def test_cores_obey_a_containers_quota_and_the_affinity(monkeypatch, tmp_path, files, expected):
    for name, text in files.items():
        (tmp_path / name).write_text(text)
    monkeypatch.setattr(os, "sched_getaffinity", lambda _: set(range(48)))
    monkeypatch.setattr("ft_gym._children.Path", lambda _, name: tmp_path / os.path.basename(name))
    assert cores() == expected
