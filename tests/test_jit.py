"""Compiled code equals its Python source, stays inside its arrays, and is never stale."""

import importlib
import multiprocessing
import operator
import os
import shutil
import subprocess
import sys
import time
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

import numba
import pytest

from tests.playouts import digest

ROOT = Path(__file__).resolve().parents[1]
RULE = """from ft_gym._jit import {kind}
from ft_gym.rules.facts import fact
{comment}
OFFSET, SAID = {offset}, fact("probe", "{english}")


@{kind}
def offset():
    {docstring}
    return OFFSET + SAID - SAID
"""
USER = """from ft_gym._jit import kernel
{}


@kernel
def read(values):
    return values[offset()]
"""
IMPORTS = "from ft_gym._probe_rule import offset"
# Past the end of its first two values, but inside the array that they are a view of.
READ = "import numpy; from ft_gym._probe_user import read; print(read(numpy.arange(10, 20)[:2]))"


def python(*arguments, folder=ROOT, **variables):
    environment = os.environ | {"NUMBA_DISABLE_JIT": "0", "NUMBA_BOUNDSCHECK": "0"} | variables
    return subprocess.run(
        [sys.executable, *arguments], cwd=folder, env=environment, capture_output=True, text=True
    )


@pytest.fixture(scope="module")
def compiled():
    return digest()


@pytest.mark.parametrize("switch", ["NUMBA_DISABLE_JIT", "NUMBA_BOUNDSCHECK"])
def test_games_are_the_same_with_the_jit_off_and_with_bounds_checks_on(compiled, switch):
    done = python("-m", "tests.playouts", **{switch: "1"})
    assert done.stdout.strip() == compiled, done.stderr


def test_games_are_the_same_on_threads(compiled):
    with ThreadPoolExecutor(2) as pool:
        assert list(pool.map(digest, [100, 100])) == [compiled] * 2


@pytest.mark.skipif(not hasattr(os, "fork"), reason="this system cannot fork")
def test_games_are_the_same_in_a_forked_child(compiled):
    with multiprocessing.get_context("fork").Pool(1) as pool:
        assert pool.apply_async(digest).get(timeout=300) == compiled


@pytest.fixture
def probe(tmp_path):
    """Runs a kernel, in a copy of the package, that calls a kernel of another file."""
    package = tmp_path / "ft_gym"
    shutil.copytree(ROOT / "ft_gym", package, ignore=shutil.ignore_patterns("__pycache__"))
    (package / "_probe_exports").mkdir()
    (package / "_probe_exports" / "__init__.py").write_text("from .._probe_rule import offset")

    def run(offset, cache="cache", imports=IMPORTS, kind="inlined", words="", code=READ, **more):
        prose = {"comment": f"# {words}\n" * len(words), "docstring": words and repr(words)}
        rule = RULE.format(offset=offset, kind=kind, english=words, **prose)
        (package / "_probe_user.py").write_text(USER.format(imports))
        (package / "_probe_rule.py").write_text(rule)
        more["FT_GYM_CACHE"] = str(tmp_path / cache)
        return python("-B", "-c", code, folder=tmp_path, **more)

    return run


@pytest.mark.parametrize("kind", ["inlined", "outlined"])
def test_the_cache_is_used_until_any_source_or_the_bounds_switch_changes(probe, kind):
    runs = [probe(offset, kind=kind) for offset in (0, 0, 5)]
    assert [run.stdout.strip() for run in runs] == ["10", "10", "15"]
    assert [run.stderr.count("Compiling") for run in runs] == [1, 0, 1]
    assert "IndexError" in probe(5, NUMBA_BOUNDSCHECK="1").stderr


@pytest.mark.parametrize(
    "imports",
    [
        "from ._probe_rule import offset",
        "from ft_gym._probe_exports import offset",
        "import ft_gym._probe_rule as rule; offset = rule.offset",
    ],
)
def test_a_rule_that_changes_is_noticed_however_it_is_imported(probe, imports):
    assert [probe(offset, imports=imports).stdout.strip() for offset in (0, 5)] == ["10", "15"]


def test_comments_docstrings_and_english_compile_nothing_again(probe):
    runs = [probe(1, words=words) for words in ("", "Some words.", "Others.")]
    assert [(run.stdout.strip(), "Compiling" in run.stderr) for run in runs] == [
        ("11", True),
        ("11", False),
        ("11", False),
    ]


def test_swapping_two_fields_of_a_named_tuple_is_noticed(probe):
    imports = "import collections; Pair = collections.namedtuple('Pair', '{}')\n"
    imports += "@kernel\ndef first(pair):\n    return pair.a"
    code = "from ft_gym._probe_user import *; print(first(Pair(1, 2)))"
    runs = [probe(0, imports=imports.format(order), code=code) for order in ("a b", "b a")]
    assert [run.stdout.strip() for run in runs] == ["1", "2"]


def test_workers_compile_each_kernel_once_between_them_and_say_so_once(probe):
    child = f"{READ}; print('missed', len(read.stats.cache_misses))"
    code = "import subprocess, sys, ft_gym._jit\n"
    code += f"for one in [subprocess.Popen([sys.executable, '-B', '-c', {child!r}]) for _ in 'ab']:"
    done = probe(1, code=code + " one.wait()")
    assert sorted(done.stdout.splitlines()) == ["11", "11", "missed 0", "missed 1"]
    assert done.stderr.count("Compiling") == 1


@pytest.mark.parametrize(
    "name",
    [
        "caching.NullCache",
        "compiler.CompileResult._rebuild",
        "compiler.CompileResult._reduce",
        "compiler_lock.global_compiler_lock",
        "serialize.dumps",
        "codegen.JITCodeLibrary._get_module_for_linking",
        "codegen.JITCodeLibrary.get_pointer_to_function",
        "codegen.JITCPUCodegen.magic_tuple",
        "funcdesc.FunctionDescriptor.mangled_name",
        "cpu.CPUTargetOptions._nrt",
        "cpu.CPUTargetOptions.no_cpython_wrapper",
        "cpu.CPUTargetOptions.no_cfunc_wrapper",
        "dispatcher.Dispatcher.get_call_template",
        "dispatcher.Dispatcher.get_overload",
        "dispatcher.Dispatcher.compile",
    ],
)
def test_numba_still_has_the_private_name(name):
    module, _, rest = name.partition(".")
    assert operator.attrgetter(rest)(importlib.import_module(f"numba.core.{module}"))


def test_a_dispatcher_of_numba_still_keeps_its_cache_where_we_put_ours():
    assert isinstance(numba.njit(lambda: 0)._cache, numba.core.caching.NullCache)


def test_kernels_that_have_long_been_unused_are_cleared_out(probe, tmp_path):
    names = ["ft_gym.old", "ft_gym.recent", "someone-elses"]
    for name, days in zip(names, (30, 1, 30), strict=True):
        (tmp_path / "cache" / name).mkdir(parents=True)
        (tmp_path / "cache" / name / "kernel.nbc").touch()
        os.utime(tmp_path / "cache" / name / "kernel.nbc", (time.time() - days * 86_400,) * 2)
    probe(1)
    assert [(tmp_path / "cache" / name).exists() for name in names] == [False, True, True]


def test_a_cache_that_cannot_be_written_only_costs_a_compile(probe, tmp_path):
    (tmp_path / "a-file").touch()
    assert probe(1, cache="a-file/cache").stdout.strip() == "11"


@pytest.mark.skipif(os.name != "posix", reason="this system has no umask")
def test_the_umask_decides_who_may_read_the_cache(probe, tmp_path):
    before = os.umask(0o027)
    try:
        probe(1)
    finally:
        os.umask(before)
    found = {(path.is_dir(), path.stat().st_mode & 0o777) for path in tmp_path.glob("cache/**/*")}
    assert found == {(True, 0o750), (False, 0o640)}


def test_a_cache_for_a_named_processor_is_apart_from_this_machines_own(probe):
    named = {"NUMBA_CPU_NAME": "generic", "NUMBA_CPU_FEATURES": ""}
    runs = [probe(1), probe(1, **named), probe(1, **named)]
    assert [(run.stdout.strip(), "Compiling" in run.stderr) for run in runs] == [
        ("11", True),
        ("11", True),
        ("11", False),
    ]


@pytest.mark.parametrize(
    "damage",
    [lambda data: data[:100], lambda data: data[:300] + bytes(512) + data[812:]],
    ids=["cut short", "a block of zeros"],
)
def test_a_damaged_cache_is_compiled_again(probe, tmp_path, damage):
    probe(1)
    files = list((tmp_path / "cache").rglob("*.nbc"))
    for path in files:
        path.write_bytes(damage(path.read_bytes()))
    again = probe(1)
    assert files and again.stdout.strip() == "11" and "Compiling" in again.stderr


def test_help_loads_neither_the_compiler_nor_torch():
    imported = python("-X", "importtime", "-m", "agents.cli", "--help")
    modules = {line.rpartition("|")[2].strip() for line in imported.stderr.splitlines()}
    assert "bench" in imported.stdout and "typer" in modules
    assert not modules & {"numba", "torch", "scipy", "matplotlib", "fastapi", "ray"}
