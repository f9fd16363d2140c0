"""Writes the engine as an npm package, and the page with the engine as a static site."""

import base64
import contextlib
import hashlib
import io
import json
import os
import re
import subprocess
import sys
import tempfile
from collections.abc import Sequence
from pathlib import Path

import ft_gym
from agents._defaults import HINTS_AGENT
from agents._errors import RunError
from agents._folders import prepare_folder
from agents.players.registry import resolve
from agents.web.typings import typings
from agents.web.wasm import SETTINGS
from ft_gym import InputError
from ft_gym._errors import choose
from ft_gym._files import write_together
from ft_gym._kernel_cache import cache_folder
from ft_gym._outputs import Kind, claim
from ft_gym.rules.variants import VARIANTS

Files = dict[str, bytes]

RECORD = "ft-gym-export.json"
"""Lists the files of an export with their hashes, so that the next one replaces no others."""

_HERE = Path(__file__).parent
_ICON_SIZES, _FELT = (192, 512), "#14573f"


def _read(folder: Path, pattern: str = "**/*") -> Files:
    found = (path for path in sorted(folder.glob(pattern)) if path.is_file())
    return {path.relative_to(folder).as_posix(): path.read_bytes() for path in found}


def _inside(folder: str, files: Files) -> Files:
    return {f"{folder}/{name}": content for name, content in files.items()}


def _hash(content: bytes) -> str:
    return hashlib.sha256(content).hexdigest()


def _claim(folder: Path, kind: str, files: Files) -> list[Path]:
    """Refuse a folder in which `files` would replace anything but an earlier export's.

    Returns:
        The files of that export that are still as it wrote them.
    """
    prepare_folder(folder)
    record, hashes = folder / RECORD, {}
    claim(record, Kind(f"the record of an exported {kind}", rf'\A\{{"export": "{kind}", '.encode()))
    with contextlib.suppress(FileNotFoundError, ValueError, KeyError):
        hashes = json.loads(record.read_bytes())["files"]

    def holds(name: str, *wanted: str | None) -> bool:
        path = folder / name
        is_inside = path.resolve() == folder.resolve() / name and path.is_relative_to(folder)
        return is_inside and path.is_file() and _hash(path.read_bytes()) in wanted

    for name, content in files.items():
        if os.path.lexists(folder / name) and not holds(name, hashes.get(name), _hash(content)):
            raise InputError(
                f"{folder / name} is not a file as ft-gym wrote it; move it, or write elsewhere."
            )
    return [folder / name for name in hashes if holds(name, hashes[name])]


def _write(folder: Path, kind: str, files: Files) -> None:
    earlier = _claim(folder, kind, files)
    record = {"export": kind, "files": {name: _hash(content) for name, content in files.items()}}
    paths = {folder / name: content for name, content in files.items()}
    for path in paths:
        prepare_folder(path.parent)
    write_together(paths | {folder / RECORD: json.dumps(record).encode()})
    for stale in set(earlier) - set(paths):
        stale.unlink()
        with contextlib.suppress(OSError):
            os.removedirs(stale.parent)  # as far as they are empty


def _variants_for(agent: str, variants: Sequence[str]) -> list[str]:
    """The names of the variants to export, if the engine can play this agent in them."""
    spec = resolve(agent)
    searches = all(one.label.player == "search" and not one.label.agent for one in spec.weights)
    if spec.own or spec.sees_stock or not (searches if spec.weights else spec.kind == "lookahead"):
        raise InputError(f"The engine plays a fair planner or lookahead, and {agent} is neither.")
    offered = [spec.default_rules.variant.name] if spec.default_rules else list(VARIANTS)
    wanted = [name if name in offered else choose("variant", name, offered) for name in variants]
    return [name for name in offered if name in wanted or not wanted]


def _scripts() -> Files:
    return _read(_HERE / "engine", "*.js") | _read(_HERE / "page" / "basics", "wording.js")


def _data(agent: str, variants: Sequence[str]) -> Files:
    # Kernels that are compiled under other settings must never be taken for Python's.
    settings = SETTINGS | {"FT_GYM_CACHE": str(cache_folder() / "wasm")}
    # With -P the process imports this very package, and no `agents.py` of the user's folder.
    paths = str(_HERE.parents[1]), os.environ.get("PYTHONPATH")
    settings["PYTHONPATH"] = os.pathsep.join(filter(None, paths))
    with tempfile.TemporaryDirectory() as made:
        command = [sys.executable, "-P", "-m", "agents.web.building", made, agent, *variants]
        if subprocess.run(command, env=os.environ | settings, check=False).returncode:
            raise RunError("The engine could not be built.")
        return _read(Path(made))


def export_js(folder: Path, agent: str = HINTS_AGENT, variants: Sequence[str] = ()) -> None:
    """Write the engine as an npm package.

    Args:
        folder: Where to write. Only the files of an earlier export are replaced.
        agent: A shipped planner, on any budget; `lookahead`; or a planner's run or weights.
        variants: The names of those to play. By default, all that the agent has learned.

    Raises:
        InputError: The engine cannot play that agent or variant, or the folder is refused.
    """
    variants = _variants_for(agent, variants)
    files = _scripts() | _read(_HERE / "engine", "README.md") | {"index.d.ts": typings().encode()}
    package = (_HERE / "engine" / "package.json").read_bytes()
    files["package.json"] = package.replace(b"0.0.0", ft_gym.__version__.encode())
    _claim(folder, "package", files)  # before the minutes that a first build takes
    _write(folder, "package", files | _data(agent, variants))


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


def _integrity(content: bytes) -> str:
    return "sha256-" + base64.b64encode(hashlib.sha256(content).digest()).decode()


def export_page(folder: Path, agent: str = HINTS_AGENT, variants: Sequence[str] = ()) -> None:
    """Write the page and the engine as a static site. The arguments are those of `export_js`."""
    variants, site = _variants_for(agent, variants), _read(_HERE / "site")
    page = _read(_HERE / "page")
    # The page itself marks what only a server has.
    index = re.sub(rb"<p [^>]*data-served.*</p>", b"", page.pop("index.html"))
    page["basics/exchange.js"] = site["exchange.js"]
    page["install.js"] = site["install.js"].replace(b'"../page/', b'"./')
    page |= {f"icon-{size}.png": _icon(size) for size in _ICON_SIZES}
    engine = _scripts() | {"worker.js": site["worker.js"]}
    files = _inside("static", page) | _inside("engine", engine)
    files["index.html"] = index.replace(b"</head>", site["head.html"] + b"</head>")
    files["manifest.json"] = site["manifest.json"]
    _claim(folder, "page", files)
    files |= _inside("engine", _data(agent, variants))
    hashes = {name: _integrity(content) for name, content in files.items()}
    listing = {"version": _hash(json.dumps(hashes).encode())[:16], "files": hashes}
    worker = f"const EXPORT = {json.dumps(listing)};\n".encode() + site["service-worker.js"]
    _write(folder, "page", files | {"service-worker.js": worker})
