"""Writes the engine as an npm package, and the page with the engine as a static site."""

import hashlib
import io
import json
import os
import re
import subprocess
import sys
import tempfile
from collections.abc import Iterable
from pathlib import Path

import ft_gym
from agents._errors import RunError
from agents._folders import prepare_folder
from agents.players.registry import resolve
from agents.server._app import PAGE
from agents.web.typings import typings
from agents.web.wasm import SETTINGS
from ft_gym import InputError
from ft_gym._files import write_together
from ft_gym._kernel_cache import cache_folder
from ft_gym._outputs import Kind, claim

Files = dict[str, bytes]

RECORD = "ft-gym-export.json"
"""Lists the files of an export with their hashes, so that the next one replaces no others."""

_HERE = Path(__file__).parent
_MADE = ("data", "data.js", "index.d.ts", "package.json")
_ICON_SIZES, _FELT = (192, 512), "#14573f"


def _read(folder: Path, pattern: str = "**/*") -> Files:
    found = (path for path in sorted(folder.glob(pattern)) if path.is_file())
    return {path.relative_to(folder).as_posix(): path.read_bytes() for path in found}


def _inside(folder: str, files: Files) -> Files:
    return {f"{folder}/{name}": content for name, content in files.items()}


def _hash(content: bytes) -> str:
    return hashlib.sha256(content).hexdigest()


def _claim(folder: Path, kind: str, names: Iterable[str]) -> list[Path]:
    """Refuse a folder in which these files or folders hold anything but an earlier export.

    Returns:
        The files of that export that lie among them.
    """
    prepare_folder(folder)
    record = folder / RECORD
    claim(record, Kind(f"the record of an exported {kind}", rf'\A\{{"export": "{kind}", '.encode()))
    ours = record.read_bytes() if record.exists() else b""
    found = [path for name in names for path in (folder / name, *(folder / name).glob("**/*"))]
    found = [path for path in found if os.path.lexists(path) and not path.is_dir()]
    for path in found:
        if path.is_symlink() or f'"{_hash(path.read_bytes())}"'.encode() not in ours:
            raise InputError(
                f"{path} is not a file as ft-gym wrote it; move it, or write elsewhere."
            )
    return found


def _write(folder: Path, kind: str, files: Files) -> None:
    earlier = _claim(folder, kind, {name.partition("/")[0] for name in files})
    record = {"export": kind, "files": {name: _hash(content) for name, content in files.items()}}
    paths = {folder / name: content for name, content in files.items()}
    for path in paths:
        prepare_folder(path.parent)
    write_together(paths | {folder / RECORD: json.dumps(record).encode()})
    for stale in set(earlier) - set(paths):
        stale.unlink()


def _check_agent(agent: str) -> None:
    spec = resolve(agent)
    searches = all(one.label.player == "search" and not one.label.agent for one in spec.weights)
    if spec.own or spec.sees_stock or not (searches if spec.weights else spec.kind == "lookahead"):
        raise InputError(f"The engine plays a fair planner or lookahead, and {agent} is neither.")


def _scripts() -> Files:
    return _read(_HERE / "engine", "*.js") | _read(PAGE / "basics", "wording.js")


def _engine(agent: str) -> Files:
    """The engine's own files, with the data for an agent."""
    # Kernels that are compiled under other settings must never be taken for Python's.
    settings = SETTINGS | {"FT_GYM_CACHE": str(cache_folder() / "wasm")}
    with tempfile.TemporaryDirectory() as made:
        command = [sys.executable, "-m", "agents.web.building", agent, made]
        if subprocess.run(command, env=os.environ | settings, check=False).returncode:
            raise RunError("The engine could not be built.")
        return _scripts() | _read(Path(made))


def export_js(folder: Path, agent: str = "planner") -> None:
    """Write the engine as an npm package.

    Args:
        folder: Where to write. Only the files of an earlier export are replaced.
        agent: `planner`, on any budget; `lookahead`; or the folder or weights of a planner's run.

    Raises:
        InputError: The engine cannot play that agent, or the folder is refused.
    """
    _check_agent(agent)
    _claim(folder, "package", (*_scripts(), *_MADE))
    package = {
        "name": "ft-gym-engine",
        "version": ft_gym.__version__,
        "description": "The rules, hints and a solver for Forty Thieves solitaire, in WebAssembly",
        "type": "module",
        "exports": {".": {"types": "./index.d.ts", "default": "./index.js"}},
        "types": "./index.d.ts",
        "files": ["*.js", "index.d.ts", "data"],
        "engines": {"node": ">=18"},
    }
    texts = {"index.d.ts": typings(), "package.json": json.dumps(package, indent=2) + "\n"}
    _write(
        folder, "package", _engine(agent) | {name: text.encode() for name, text in texts.items()}
    )


def _icon(size: int) -> bytes:
    """The Ace of spades on the table's green, within the part of an icon that no phone crops."""
    from PIL import Image, ImageOps

    from ft_gym.drawing.sprites import card_face
    from ft_gym.rules.cards import parse_card

    icon, data = Image.new("RGB", (size, size), _FELT), io.BytesIO()
    card = ImageOps.contain(card_face(parse_card("AS")).convert("RGBA"), (5 * size // 8,) * 2)
    icon.paste(card, ((size - card.width) // 2, (size - card.height) // 2), card)
    icon.save(data, "PNG")
    return data.getvalue()


def export_page(folder: Path, agent: str = "planner") -> None:
    """Write the page and the engine as a static site. The arguments are those of `export_js`."""
    _check_agent(agent)
    site = _read(_HERE / "site")
    _claim(folder, "page", ("index.html", "static", "engine", "manifest.json", "service-worker.js"))
    page = {name: content for name, content in _read(PAGE).items() if not name.startswith("docs")}
    # The page itself marks what only a server has, and the place for what only a site has.
    index = re.sub(rb"<p [^>]*data-served.*</p>", b"", page.pop("index.html"))
    page["basics/exchange.js"] = site["exchange.js"]
    page |= {f"icon-{size}.png": _icon(size) for size in _ICON_SIZES} | _read(
        _HERE / "site", "install.js"
    )
    files = _inside("static", page) | _inside(
        "engine", _engine(agent) | {"worker.js": site["worker.js"]}
    )
    files["index.html"] = index.replace(b"</head>", site["head.html"] + b"</head>")
    files["manifest.json"] = site["manifest.json"]
    version = _hash(b"".join(files.values()))[:16]
    listing = f"const EXPORT = {json.dumps({'version': version, 'files': list(files)})};\n"
    _write(
        folder, "page", files | {"service-worker.js": listing.encode() + site["service-worker.js"]}
    )
