"""Writes the API reference as HTML with pdoc, from the docstrings of every public module."""

import argparse
import importlib
from pathlib import Path

import pdoc
import pdoc.render

ROOT = Path(__file__).resolve().parents[1]
PACKAGES = ("ft_gym", "agents")


def public_modules() -> list[str]:
    """Every module that has no underscore at the start of any part of its name."""
    paths = (path for package in PACKAGES for path in (ROOT / package).rglob("*.py"))
    names = (".".join(path.relative_to(ROOT).with_suffix("").parts) for path in paths)
    return sorted(name for name in {n.removesuffix(".__init__") for n in names} if "._" not in name)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("folder", type=Path)
    parser.add_argument("modules", nargs="*", help="by default, every public one")
    arguments = parser.parse_args()

    modules = arguments.modules or public_modules()
    # The packages load their names on first use, and pdoc sees only those that are loaded.
    for module in map(importlib.import_module, modules):
        vars(module).update(
            {name: getattr(module, name) for name in getattr(module, "__all__", ())}
        )
    pdoc.render.configure(
        docformat="google", footer_text="docs/architecture.md says which names are stable."
    )
    pdoc.pdoc(*modules, output_directory=arguments.folder)
    print(f"The reference is at {(arguments.folder / 'index.html').resolve().as_uri()}")


if __name__ == "__main__":
    main()
