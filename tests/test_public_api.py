"""What is public is documented, and what is private stays so."""

import ast
import importlib
import inspect
import json
import re
import subprocess
import sys
from pathlib import Path

import pytest

from scripts.reference import public_modules

ROOT = Path(__file__).resolve().parents[1]
PACKAGES = ("ft_gym", "agents")
SHARED = ("children", "code_hash", "errors", "files", "jit", "kernel_cache", "numba", "outputs")
PLUMBING = tuple(f"ft_gym._{name}" for name in SHARED)
ARCHITECTURE = (ROOT / "docs" / "architecture.md").read_text(encoding="utf-8")
STABLE = re.findall(r"^\| `((?:ft_gym|agents)(?:\.\w+)*)` \|", ARCHITECTURE, re.MULTILINE)
EXAMPLES = sorted([*(ROOT / "examples").glob("*.py"), *(ROOT / "examples").glob("*.ipynb")])


def source_of(path):
    text = path.read_text(encoding="utf-8")
    if path.suffix != ".ipynb":
        return text
    cells = json.loads(text)["cells"]
    return "\n".join("".join(cell["source"]) for cell in cells if cell["cell_type"] == "code")


def names_used(source):
    """The dotted name of everything of ours that a module imports, or reaches through an import."""
    tree, imported, used = ast.parse(source), {}, set()
    for node in ast.walk(tree):
        if isinstance(node, ast.Import | ast.ImportFrom):
            for alias in node.names:
                name = ".".join(filter(None, [getattr(node, "module", None), alias.name]))
                imported[alias.asname or alias.name] = name
    for node in ast.walk(tree):
        if isinstance(node, ast.Attribute):
            first, _, rest = ast.unparse(node).partition(".")
            if first in imported and re.fullmatch(r"[\w.]+", rest):
                used.add(f"{imported[first]}.{rest}")
    return {name for name in {*imported.values(), *used} if name.split(".")[0] in PACKAGES}


def is_private(name):
    return re.search(r"(^|\.)_(?!_)", name) is not None


def is_stable(name):
    module = max((m for m in STABLE if f"{name}.".startswith(f"{m}.")), key=len)
    rest = name.split(".")[module.count(".") + 1 :]
    return not rest or rest[0] in importlib.import_module(module).__all__


def test_every_way_of_reaching_a_name_is_seen():
    source = """
import numpy._core, ft_gym._a, agents
from ft_gym.rules import _b as b, moves
def later():
    from ft_gym._c import d
    return moves._e, agents.training.loop, agents.__file__
"""
    private = {"ft_gym._a", "ft_gym.rules._b", "ft_gym._c.d", "ft_gym.rules.moves._e"}
    assert set(filter(is_private, names_used(source))) == private
    assert is_stable("agents.networks.Network") and not is_stable("agents.training.loop")


def test_the_agents_use_only_the_public_side_of_the_game():
    trespasses = [
        f"{path.relative_to(ROOT)}: {name}"
        for path in (ROOT / "agents").rglob("*.py")
        for name in names_used(source_of(path))
        if name.startswith("ft_gym") and is_private(name) and not name.startswith(PLUMBING)
    ]
    assert trespasses == []


@pytest.mark.parametrize("example", EXAMPLES, ids=lambda path: path.name)
def test_an_example_uses_only_stable_names(example):
    source = source_of(example)
    used = names_used(source)
    assert used and [name for name in used if not is_stable(name)] == []
    attributes = {node.attr for node in ast.walk(ast.parse(source)) if hasattr(node, "attr")}
    assert list(filter(is_private, attributes)) == []


def undocumented(module):
    """A module's own public classes, functions, methods and properties that have no docstring."""
    if not module.__doc__:
        yield module.__name__
    for node in ast.parse(inspect.getsource(module)).body:
        if isinstance(node, ast.FunctionDef | ast.ClassDef) and not node.name.startswith("_"):
            if not ast.get_docstring(node):
                yield f"{module.__name__}.{node.name}"
            methods = node.body if isinstance(node, ast.ClassDef) else []
            for name in {method.name for method in methods if isinstance(method, ast.FunctionDef)}:
                # A method that overrides a documented one may leave it at that.
                owners = getattr(module, node.name).__mro__
                docs = (vars(owner)[name].__doc__ for owner in owners if name in vars(owner))
                if not name.startswith("_") and not any(docs):
                    yield f"{module.__name__}.{node.name}.{name}"


def test_everything_public_has_a_docstring():
    modules = map(importlib.import_module, public_modules())
    assert [name for module in modules for name in undocumented(module)] == []


@pytest.mark.parametrize("name", STABLE)
def test_a_stable_module_has_all_that_it_lists(name):
    module = importlib.import_module(name)
    things = {member: getattr(module, member) for member in module.__all__}
    assert [key for key, thing in things.items() if callable(thing) and not thing.__doc__] == []


def test_the_reference_shows_the_stable_names(tmp_path):
    script = ROOT / "scripts" / "reference.py"
    subprocess.run([sys.executable, script, tmp_path, "ft_gym", "agents"], check=True)
    for package in map(importlib.import_module, PACKAGES):
        page = (tmp_path / f"{package.__name__}.html").read_text(encoding="utf-8")
        assert [name for name in package.__all__ if f'<section id="{name}">' not in page] == []
        assert "Arguments:" in page


def test_a_submodule_is_there_after_importing_the_package():
    program = "import agents; agents.experiments.train_seeds; print(hasattr(agents, 'nothing'))"
    assert subprocess.check_output([sys.executable, "-c", program], text=True) == "False\n"
