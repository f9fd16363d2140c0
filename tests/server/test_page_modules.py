"""The shape of the page's code: which of its modules may import which."""

import re
from graphlib import TopologicalSorter

from agents.server._app import PAGE

LAYERS = ["basics", "game", "table", "advice", "dialogs", "page"]  # lowest first
IMPORTS = {
    module: {
        (module.parent / name).resolve()
        for name in re.findall(r'\b(?:from|import)[ (]"(\.[^"]+)"', module.read_text("utf-8"))
    }
    for module in PAGE.resolve().rglob("*.js")
}


def test_no_modules_import_each_other_in_a_circle():
    assert set(TopologicalSorter(IMPORTS).static_order()) == set(IMPORTS)


def test_imports_run_down_the_layers():
    def layer(module):
        return LAYERS.index(module.parent.name)

    upward = [
        (module.name, imported.name)
        for module, imports in IMPORTS.items()
        for imported in imports
        if layer(imported) > layer(module)
    ]
    assert upward == []


def test_every_module_is_imported_but_the_one_that_starts_the_page():
    unused = set(IMPORTS).difference(*IMPORTS.values())
    assert sorted(module.name for module in unused) == ["main.js"]
