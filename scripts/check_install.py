"""Installs ft-gym into a new, empty environment as a user would, and runs smoke.py there.

oldest  the wheel and its extras, with each dependency at the lowest release that it allows
newest  the same on the newest Python on PATH, with the newest release of everything
wheel   the wheel alone, with the versions in constraints.txt
git     the last commit, through a git URL, with the versions in constraints.txt
"""

import argparse
import os
import re
import shutil
import subprocess
import sys
import tempfile
import tomllib
from collections.abc import Sequence
from pathlib import Path

ROOT = Path(__file__).resolve().parents[1]
PROJECT = tomllib.loads((ROOT / "pyproject.toml").read_text(encoding="utf-8"))["project"]
EXTRAS = ("minari", "onnx", "ray", "tune")
NEED_TORCH = ("torch", "stable-baselines3", "sb3-contrib")
EXTRAS_THAT_USE_TORCH = ("onnx", "tune")
_REQUIREMENT = re.compile(r"(?P<name>[\w.-]+)(\[.*\])?(>=|==)(?P<lowest>[\w.]+).*")


def requirements(extras: Sequence[str]) -> list[str]:
    """What the package and some of its extras require."""
    optional = PROJECT["optional-dependencies"]
    return PROJECT["dependencies"] + [line for extra in extras for line in optional[extra]]


def lowest_versions(lines: list[str]) -> dict[str, str]:
    """The lowest release that each requirement allows. Every one must state that."""
    matches = [_REQUIREMENT.fullmatch(line) or sys.exit(f"{line} has no floor") for line in lines]
    return {match["name"]: match["lowest"] for match in matches}


def pinned_versions() -> dict[str, str]:
    """The releases in constraints.txt."""
    lines = (ROOT / "constraints.txt").read_text(encoding="utf-8").splitlines()
    return lowest_versions([line for line in lines if line and not line.startswith("#")])


def newest_python() -> str:
    """The `python3.N` on PATH with the highest N, or else this one."""
    names = (f"python3.{minor}" for minor in range(40, sys.version_info.minor, -1))
    return next(filter(None, map(shutil.which, names)), sys.executable)


def run(*command: str | Path, folder: Path) -> None:
    """Run a command that cannot see the checkout's packages, and stop if it fails."""
    print("+", *command, flush=True)
    environment = {key: value for key, value in os.environ.items() if key != "PYTHONPATH"}
    if code := subprocess.run(command, cwd=folder, env=environment).returncode:
        sys.exit(code)


def check(kind: str, base_python: str, torch: str, extras: Sequence[str], folder: Path) -> None:
    """Make an environment in `folder`, install into it and try it."""
    versions = pinned_versions() if kind in ("wheel", "git") else {}
    if kind == "oldest":
        versions = lowest_versions(requirements(extras))
    if torch == "pinned":
        versions["torch"] = pinned_versions()["torch"]
    constraints = folder / "constraints.txt"
    constraints.write_text("".join(f"{name}=={version}\n" for name, version in versions.items()))

    run(base_python, "-m", "venv", "environment", folder=folder)
    python = folder / "environment" / ("Scripts" if os.name == "nt" else "bin") / "python"
    pip = (python, "-m", "pip", "--quiet", "--disable-pip-version-check")
    install = (*pip, "install", "--no-compile", "--constraint", constraints)
    package = f"git+{ROOT.as_uri()}"
    if kind != "git":
        run(*pip, "wheel", "--no-deps", ROOT, folder=folder)
        package = str(next(folder.glob("*.whl")))
    if torch == "none":
        wanted = (line for line in requirements(extras) if not line.startswith(NEED_TORCH))
        run(*install, *wanted, folder=folder)
        run(*install, "--no-deps", package, folder=folder)
        parts = [extra for extra in extras if extra not in EXTRAS_THAT_USE_TORCH]
    else:
        run(*install, f"{package}[{','.join(extras)}]" if extras else package, folder=folder)
        run(python, "-m", "pip", "check", folder=folder)
        parts = ["torch", *extras]
    run(python, ROOT / "scripts" / "smoke.py", *parts, folder=folder)


def main() -> None:
    parser = argparse.ArgumentParser(
        description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter
    )
    parser.add_argument("kind", choices=["oldest", "newest", "wheel", "git"])
    parser.add_argument("--python", help="the interpreter to make the environment with")
    parser.add_argument(
        "--torch",
        choices=["same", "pinned", "none"],
        default="same",
        help="torch is a download of gigabytes: choose it as the rest are chosen (the default), "
        "take the release in constraints.txt, or check only what works without it",
    )
    parser.add_argument(
        "--extras", nargs="*", choices=EXTRAS, help="by default, all for `oldest` and `newest`"
    )
    parser.add_argument("--keep", type=Path, metavar="DIR", help="work in DIR, and leave it there")
    arguments = parser.parse_args()

    python = arguments.python or (newest_python() if arguments.kind == "newest" else sys.executable)
    extras = arguments.extras
    if extras is None:
        extras = EXTRAS if arguments.kind in ("oldest", "newest") else ()
    with tempfile.TemporaryDirectory(prefix="ft-gym-install-") as temporary:
        folder = (arguments.keep or Path(temporary)).resolve()
        folder.mkdir(parents=True, exist_ok=True)
        check(arguments.kind, python, arguments.torch, extras, folder)


if __name__ == "__main__":
    main()
