"""Maps: the solver's verdicts on a set of deals, with a line for each win.

A map is gzipped JSON Lines: a header with its rules and budget, then a row for each deal. The
solver itself never reads one.
"""

import functools
import gzip
import json
import zlib
from collections.abc import Collection, Iterator
from dataclasses import dataclass, replace
from pathlib import Path
from typing import Any, NamedTuple

from agents._upgrades import upgrade_map
from agents.identity import rules_in_words
from ft_gym._errors import InputError, choose, quote
from ft_gym._outputs import Kind, write_output
from ft_gym.rules.deals import deal_label, parse_deal
from ft_gym.rules.variants import VARIANTS, Rules, make_rules
from ft_gym.solver.methods import METHODS

MAP_FORMAT = 2
MAP = Kind("a map", rb'\A\{"format": ?\d+, ?"variant": ?"[^"]+", ?"capacity":', ".jsonl.gz")
MAX_MAP_DEALS = 500_000
MAX_MAP_BYTES = 1 << 30  # once unpacked; a deal with its line takes under 2 kB
VERDICTS = ("won", "lost", "unknown")
SHIPPED_FOLDER = Path(__file__).with_name("shipped_maps")
SHIPPED_MAPS = {name: (name,) for name in VARIANTS} | {"mini": ("mini", "mini-validation")}
"""The names of each variant's maps. The first is that of `test`, or of its first deals."""


class Entry(NamedTuple):
    """One deal of a map.

    Attributes:
        deal: Its number.
        verdict: `won`, `lost` or `unknown`.
        positions: The work that was spent on it.
        moves: A winning line, joined by spaces.
        method: What decided it, and so what can prove a loss again; `None` if that is not known.
    """

    deal: int
    verdict: str
    positions: int
    moves: str
    method: str | None = None


@dataclass(frozen=True)
class VerdictMap:
    """The verdicts on a set of deals.

    Attributes:
        rules: The rules that they hold under.
        positions: The budget for each deal in the map's latest build.
        entries: One for each deal.
        without: The methods and pruning rules that this build did without.
    """

    rules: Rules
    positions: int
    entries: tuple[Entry, ...]
    without: tuple[str, ...] = ()

    def count(self, verdict: str) -> int:
        """How many deals have this verdict."""
        return sum(entry.verdict == verdict for entry in self.entries)


def write_map(path: Path, verdict_map: VerdictMap) -> None:
    """Write a map, whole or not at all. The same map always gives the same bytes."""
    header = {
        "format": MAP_FORMAT,
        "variant": verdict_map.rules.variant.name,
        "capacity": verdict_map.rules.capacity,
        "positions": verdict_map.positions,
        "without": verdict_map.without,
    }
    rows = [{**entry._asdict(), "deal": deal_label(entry.deal)} for entry in verdict_map.entries]
    text = "".join(json.dumps(row, separators=(",", ":")) + "\n" for row in [header, *rows])
    write_output(path, MAP, gzip.compress(text.encode(), mtime=0))


def _read_entry(row: Any) -> Entry:
    match row:
        case {"deal": deal, "verdict": verdict, "positions": int(positions), "moves": str(moves)}:
            verdict = choose("verdict", verdict, VERDICTS)
            method = row.get("method")
            method = method if method is None else choose("method", method, METHODS)
            return Entry(parse_deal(deal), verdict, positions, moves, method)
    raise InputError(f"A row needs deal, verdict, positions and moves, not {quote(row)}.")


def _read_rows(rows: list[Any]) -> VerdictMap:
    match rows:
        case [{"format": version}, *_] if version != MAP_FORMAT:
            raise InputError(
                f"It has format {quote(version)}, and this release reads 1 to {MAP_FORMAT}."
            )
        case [{"format": _, "variant": name, "capacity": capacity, "positions": int(most)}, _, *_]:
            entries, without = tuple(map(_read_entry, rows[1:])), rows[0].get("without", ())
            if len({entry.deal for entry in entries}) < len(entries):
                raise InputError("It holds a deal twice.")
            return VerdictMap(make_rules(name, capacity), most, entries, tuple(without))
    raise InputError("It needs a header and at least one deal.")


def read_map(path: Path, rules: Rules | None = None) -> VerdictMap:
    """Read a map. Its form is checked, and that it was made for `rules`, but not its verdicts."""
    try:
        with gzip.open(path) as file:
            data = file.read(MAX_MAP_BYTES + 1)
        if len(data) > MAX_MAP_BYTES:
            raise InputError(f"It unpacks to more than the limit of {MAX_MAP_BYTES >> 20} MB.")
        found = _read_rows(upgrade_map([json.loads(line) for line in data.splitlines()]))
        if rules is not None and found.rules != rules:
            raise InputError(
                f"It is of {rules_in_words(found.rules)}, not {rules_in_words(rules)}."
            )
        return found
    except InputError as error:
        raise InputError(f"{path} is not a usable map. {error}") from None
    except (gzip.BadGzipFile, EOFError, zlib.error, TypeError, ValueError, RecursionError):
        raise InputError(f"{path} is not a map, or is damaged.") from None
    except OSError as error:
        raise InputError(f"Cannot read {path}: {error.strerror}.") from None


def _verdicts_that_hold(mapped: Rules, rules: Rules) -> list[str]:
    """Which verdicts of a map for `mapped` are true of the same deals under `rules`.

    `free` only adds moves, and `aces-twos` only takes choices away. More moves keep the wins, and
    fewer keep the losses. No other house rule changes a verdict, and no map has `aces-twos`.
    """
    if rules.variant.shape != mapped.variant.shape:
        return []
    free, mapped_free = rules.capacity == "free", mapped.capacity == "free"
    has_more, has_fewer = free and not mapped_free, mapped_free and not free
    return ["won"] * (not has_fewer and rules.auto_home != "aces-twos") + ["lost"] * (not has_more)


def shipped_map(name: str) -> Path:
    """The file of one of the `SHIPPED_MAPS`."""
    return SHIPPED_FOLDER / f"{name}{MAP.suffix}"


@functools.cache
def _shipped_maps_joined(variant: str) -> VerdictMap:
    maps = [read_map(shipped_map(name), make_rules(variant)) for name in SHIPPED_MAPS[variant]]
    return replace(maps[0], entries=tuple(entry for each in maps for entry in each.entries))


def _maps_that_apply(rules: Rules) -> Iterator[tuple[VerdictMap, list[str]]]:
    """Each variant's shipped maps as one, with those of its verdicts that hold under `rules`."""
    for variant in SHIPPED_MAPS:
        if holds := _verdicts_that_hold(make_rules(variant), rules):
            yield _shipped_maps_joined(variant), holds


def stored_map(rules: Rules) -> VerdictMap | None:
    """The shipped maps of a variant as one, if all of their verdicts hold under `rules`.

    Its lines are legal under its own rules, which may differ from `rules` in the house rules.
    """
    return next((found for found, holds in _maps_that_apply(rules) if len(holds) == 2), None)


def known_verdicts(rules: Rules) -> dict[int, str]:
    """The verdicts of the shipped maps that hold under `rules`.

    A deal is `unknown` only if a map of these rules, or of their equal, has left it undecided.
    """
    own = stored_map(rules)
    verdicts = {entry.deal: entry.verdict for entry in own.entries} if own else {}
    for found, holds in _maps_that_apply(rules):
        verdicts |= {entry.deal: entry.verdict for entry in found.entries if entry.verdict in holds}
    return verdicts


def wins_are_mapped(deals: Collection[int], rules: Rules) -> bool:
    """Whether a shipped map whose wins hold under `rules` covers all these deals."""
    return any(
        "won" in holds and {entry.deal for entry in found.entries}.issuperset(deals)
        for found, holds in _maps_that_apply(rules)
    )
