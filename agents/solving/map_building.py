"""Builds a map, and keeps every verdict of the maps that it starts from or replaces."""

import contextlib
from collections.abc import Sequence
from pathlib import Path

from agents._jobs.progress import progress
from agents.solving.deals import SolverLimits, solve_deals
from agents.solving.map_checking import faults
from agents.solving.maps import MAP, MAX_MAP_DEALS, Entry, VerdictMap, read_map, write_map
from ft_gym._errors import InputError
from ft_gym._outputs import claim, is_of_kind
from ft_gym.rules.deals import parse_deal
from ft_gym.rules.variants import Rules


def _add(entries: dict[int, Entry], entry: Entry) -> None:
    """Keep what says more of a deal: a verdict, or else the longer search that found none."""
    known = entries.setdefault(entry.deal, entry)
    if {known.verdict, entry.verdict} == {"won", "lost"}:
        raise InputError(f"One map has a win for deal {entry.deal}, and another marks it lost.")
    if known.verdict == "unknown" and (
        entry.verdict != "unknown" or entry.positions > known.positions
    ):
        entries[entry.deal] = entry


def _take_over(entries: dict[int, Entry], path: Path, rules: Rules) -> None:
    earlier = read_map(path, rules)
    if found := faults(earlier):
        raise InputError(f"{path} is not a usable map. {found[0]}")
    for entry in earlier.entries:
        _add(entries, entry)


def build_map(
    path: Path,
    rules: Rules,
    deals: Sequence[int],
    limits: SolverLimits,
    *,
    earlier: Path | None = None,
    workers: int | None = None,
    ray: str | None = None,
    journal: Path | None = None,
) -> VerdictMap:
    """Solve those of `deals` that the map `earlier` has not decided, and write a map to `path`.

    It also holds every deal of `earlier`, and of the map that is at `path` already.
    `limits` must have a budget of positions. The other arguments are those of `solve_deals`.
    """
    assert limits.positions is not None
    claim(path, MAP, keep=[journal] if journal else [])
    entries: dict[int, Entry] = {}
    if earlier:
        _take_over(entries, earlier, rules)
    rest = [deal for deal in deals if deal not in entries or entries[deal].verdict == "unknown"]
    if is_of_kind(path, MAP):
        _take_over(entries, path, rules)
    if len({*entries, *deals}) > MAX_MAP_DEALS:
        raise InputError(f"A map holds at most {MAX_MAP_DEALS:,} deals.")
    rows = solve_deals(rules, rest, limits, workers=workers, ray=ray, journal=journal)
    with contextlib.closing(rows), progress(len(rest)) as advance:
        for row in rows:  # a map leaves out the time, which would never repeat
            deal, moves = parse_deal(row["deal"]), " ".join(row["moves"])
            _add(entries, Entry(deal, row["verdict"], row["positions"], moves, row["method"]))
            advance(f"deal {deal}", 1)
    if is_of_kind(path, MAP):  # another build may have added to it meanwhile
        _take_over(entries, path, rules)
    built = VerdictMap(rules, limits.positions, tuple(entries.values()), limits.without)
    write_map(path, built)
    return built
