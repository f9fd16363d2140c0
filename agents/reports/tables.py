"""A report's tables as plain cells, which the terminal, the page and Markdown each lay out."""

from collections.abc import Sequence
from typing import NamedTuple

from agents.evaluation.results import Row
from agents.reports.groups import group_pairs
from agents.reports.report import Report

SEES_STOCK = "Sees the stock"
_BLANK = "-"


class Table(NamedTuple):
    """`sections` maps a heading, empty for the first, to its rows. Names fill the first columns."""

    headers: list[str]
    sections: dict[str, list[list[str]]]
    notes: list[str]
    name_columns: int = 1


def printable(text: str) -> str:
    """A user's text with control characters and undecodable bytes spelled out."""
    return "".join(letter if letter.isprintable() else ascii(letter)[1:-1] for letter in text)


def label(row: Row) -> str:
    """An agent's or a config's name, marked if it did not learn from reward alone."""
    name = row["agent"] if "agent" in row else row["config"]
    return printable(name) + " (taught)" * bool(row["teacher"] and name != "taught")


def _percent(rate: float | None) -> str:
    return _BLANK if rate is None else f"{rate:.1%}"


def _range(interval: Sequence[float] | None) -> str:
    return _BLANK if interval is None else f"{100 * interval[0]:.1f}-{interval[1]:.1%}"


def _p_value(p_value: float) -> str:
    return "<0.001" if p_value < 0.001 else f"{p_value:.3f}"


def _difference(row: Row) -> list[str]:
    low, high = row["interval"]
    return [f"{100 * row['difference']:+.1f}", f"{100 * low:+.1f} to {100 * high:+.1f}"]


def _by_sight(rows: Sequence[Row], cells: Sequence[list[str]]) -> dict[str, list[list[str]]]:
    sections: dict[str, list[list[str]]] = {"": [], SEES_STOCK: []}
    for row, line in zip(rows, cells, strict=True):
        sections[SEES_STOCK if row["sees_stock"] else ""].append(line)
    return {heading: lines for heading, lines in sections.items() if lines}


def win_rates(report: Report) -> Table:
    """A row for each agent, those that see the stock apart."""
    rows = report.summaries
    winnable = any(row["winnable"] for row in rows)
    bounds = winnable and any(row["undecided"] for row in rows)
    cells = [
        [
            label(row),
            f"{row['wins']:,}/{row['deals']:,}",
            _percent(row["win_rate"]),
            _range(row["interval"]),
            *[_percent(row["winnable_share"])] * winnable,
            *[_range(row["winnable_bounds"])] * bounds,
            _BLANK if "budget" in row else f"{row['mean_home']:.1f}",
            f"{row['seconds']:,.1f}",
        ]
        for row in rows
    ]
    headers = ["agent", "wins", "win rate", "95% interval"]
    headers += ["of winnable"] * winnable + ["bounds"] * bounds + ["home", "seconds"]
    return Table(headers, _by_sight(rows, cells), _notes(report))


def _winnable_note(row: Row) -> str:
    note = f"Of winnable: the share won of the {row['winnable']:,} deals known to be winnable."
    if not row["undecided"]:
        return f"{note} All deals are decided, so it is exact."
    unmapped = f", {row['unmapped']:,} of them outside the map" * bool(row["unmapped"])
    return (
        f"{note} That leaves {row['undecided']:,} of {row['deals']:,} undecided{unmapped}. The "
        "share of all winnable deals lies within the bounds: at the lower if every undecided deal "
        "is winnable, and at the upper if only those that the agent won are."
    )


def _notes(report: Report) -> list[str]:
    total, cards = len(report.evaluation.deals), report.evaluation.rules.variant.cards
    notes = [f"Home: the mean number of cards, of {cards}, on the foundations when a game ends."]
    widest = max(report.summaries, key=lambda row: row["deals"])
    if widest["winnable"]:
        notes.append(_winnable_note(widest))
    for row in report.summaries:
        if row["note"]:
            notes.append(row["note"])
        if row["teacher"]:
            notes.append(printable(f"{row['agent']} was taught by {row['teacher']}."))
        if "budget" in row:
            part = f", on only the first {row['deals']:,} deals" * (row["deals"] < total)
            notes.append(
                f"The solver sees the stock, which no player can. At {row['budget']} a deal{part}, "
                f"it won {row['wins']:,}, proved {row['lost']:,} lost "
                f"and left {row['unknown']:,} unknown."
            )
    return notes


def differences(report: Report, pairs: Sequence[Row], *, holm: bool = False) -> Table:
    """Paired differences, apart where one side sees the stock."""
    peeking = {row["agent"] for row in report.summaries if row["sees_stock"]}
    sections: dict[str, list[list[str]]] = {"": [], SEES_STOCK: []}
    for row in pairs:
        sections[SEES_STOCK if row["first"] in peeking else ""].append(
            [
                printable(row["first"]),
                printable(row["second"]),
                f"{row['only_first']:,} : {row['only_second']:,}",
                *_difference(row),
                _p_value(row["p_value"]),
                *[_p_value(row["p_holm"])] * holm,
            ]
        )
    return Table(
        ["agent", "against", "won alone", "points", "95% interval", "p", *["p, Holm"] * holm],
        {heading: lines for heading, lines in sections.items() if lines},
        [
            "Won alone: the deals that only the agent won, and those that only its rival won. "
            "Points: its win rate less its rival's, in percentage points, on the deals that both "
            "played. p is from McNemar's exact test."
            + " Holm's p allows for every test in this table."
            * holm
        ],
        name_columns=2,
    )


def brief(report: Report, *, with_differences: bool = True) -> list[Table]:
    """The tables for a terminal: win rates, and then configs or neighbours in the ranking."""
    shown = [win_rates(report)]
    if report.has_seeds:
        shown += [configs(report), config_differences(report)]
    elif with_differences:
        shown.append(differences(report, report.evaluation.neighbours()))
    return [table for table in shown if table.sections]


def configs(report: Report) -> Table:
    """A row for each config, over its seeds."""
    rows = [group.summary() for group in report.groups]
    cells = [
        [
            label(row),
            str(len(row["seeds"])),
            ", ".join(map(str, row["wins"])),
            _percent(row["win_rate"]),
            _range(row["interval"]),
            f"{row['mean_home']:.1f}",
        ]
        for row in rows
    ]
    return Table(
        ["config", "seeds", f"wins of {rows[0]['deals']:,}", "mean", "95% interval", "home"],
        _by_sight(rows, cells),
        ["Student's interval over seeds: it shows the luck of training, on these deals."],
    )


def config_differences(report: Report) -> Table:
    """Differences between configs, with no rows unless two have several seeds."""
    cells = [
        [
            printable(row["first"]),
            printable(row["second"]),
            *_difference(row),
            _p_value(row["p_value"]),
        ]
        for row in group_pairs(report.groups)
    ]
    return Table(
        ["config", "against", "points", "95% interval", "p"],
        {"": cells} if cells else {},
        ["Welch's test over seeds."],
        name_columns=2,
    )
