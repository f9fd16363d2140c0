"""A report's tables as plain cells, which the terminal, the page and Markdown each lay out."""

from collections.abc import Sequence
from statistics import fmean
from typing import NamedTuple

from agents.evaluation.results import Row
from agents.reports.regret import KINDS, STAGES
from agents.reports.report import Report, group_pairs

SEES_STOCK = "Sees the stock"
_BLANK = "-"
_WINS = ("wins", "win rate", "95% interval")
# What a table says beneath it, of each row in which that key is set.
_REMARKS = {
    "teacher": "{agent} was taught by {teacher}.",
    "learned_from": "{agent} has learned from {learned_from:,} of these games, so its figures are "
    "not held-out ones.",
    "forfeits": "{agent} forfeited {forfeits:,} by illegal moves.",
}


class Listing(NamedTuple):
    """`sections` maps a heading, empty for the first, to its rows. Names fill the first columns."""

    headers: list[str]
    sections: dict[str, list[list[str]]]
    notes: list[str]
    name_columns: int = 1


def printable(text: str) -> str:
    """A user's text with control characters and undecodable bytes spelled out."""
    return "".join(letter if letter.isprintable() else ascii(letter)[1:-1] for letter in text)


def setting(report: Report) -> str:
    """The rules and the deals, in a line."""
    contest = report.evaluation.contest
    rules, count = contest.rules, len(contest.deals)
    auto_home = "" if rules.auto_home == "off" else f", auto_home {rules.auto_home}"
    named = printable(contest.deal_set) if len(contest.deal_set) <= 60 else "a list"
    unit = ("start" if contest.starts else "deal") + "s" * (count != 1)
    return (
        f"{rules.variant.name}, capacity {rules.capacity}{auto_home}; "
        f"{count:,} {unit} ({named}); seed {contest.seed}"
    )


def label(row: Row) -> str:
    """An agent's or a config's name, with whatever a reader of its figures must know."""
    name = row["agent"] if "agent" in row else row["config"]
    marks = {
        "taught": row["teacher"] and name != "taught",
        "transfer": row.get("transfer"),
        "not held out": row.get("learned_from"),
    }
    return printable(name) + "".join(f" ({mark})" for mark, holds in marks.items() if holds)


def _percent(rate: float | None) -> str:
    return _BLANK if rate is None else f"{rate:.1%}"


def _range(interval: Sequence[float] | None) -> str:
    return _BLANK if interval is None else f"{100 * interval[0]:.1f}-{interval[1]:.1%}"


def _p_value(p_value: float) -> str:
    return "<0.001" if p_value < 0.001 else f"{p_value:.3f}"


def _difference(row: Row) -> list[str]:
    low, high = row["interval"]
    points, interval = f"{100 * row['difference']:+.1f}", f"{100 * low:+.1f} to {100 * high:+.1f}"
    return [points, interval, _p_value(row["p_value"])]


def _wins(row: Row) -> list[str]:
    return [f"{row['wins']:,}/{row['deals']:,}", _percent(row["win_rate"]), _range(row["interval"])]


def _by_sight(rows: Sequence[Row], cells: Sequence[list[str]]) -> dict[str, list[list[str]]]:
    """A table's sections: its fair rows, and those whose agent sees the stock."""
    sections: dict[str, list[list[str]]] = {"": [], SEES_STOCK: []}
    for row, line in zip(rows, cells, strict=True):
        sections[SEES_STOCK if row["sees_stock"] else ""].append(line)
    return {heading: lines for heading, lines in sections.items() if lines}


def win_rates(report: Report) -> Listing:
    """A row for each agent, those that see the stock apart."""
    rows = report.summaries
    winnable = any(row["winnable"] for row in rows)
    bounds = winnable and any(row["undecided"] for row in rows)
    cells = [
        [
            label(row),
            *_wins(row),
            *[_percent(row["winnable_share"])] * winnable,
            *[_range(row["winnable_bounds"])] * bounds,
            _BLANK if "budget" in row else f"{row['mean_home']:.1f}",
            "stored" if row["stored"] else f"{row['seconds']:,.1f}",
        ]
        for row in rows
    ]
    headers = ["agent", *_WINS, *["of winnable"] * winnable, *["bounds"] * bounds]
    return Listing([*headers, "home", "seconds"], _by_sight(rows, cells), _notes(report))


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


def _solver_note(row: Row, total: int) -> str:
    source = f"At {row['budget']} a deal"
    if row["budget"] == "the map":
        source = "By the stored map of its best results"
    elif row.get("stored_deals"):
        source = f"By the stored map of {row['stored_deals']:,} deals, and at {row['budget']} each"
        source += " for the rest"
    part = f", on only the first {row['deals']:,} deals" * (row["deals"] < total)
    return (
        f"The solver sees the stock, which no player can. {source}{part}, it won {row['wins']:,}, "
        f"proved {row['lost']:,} lost and left {row['unknown']:,} unknown."
    )


def headline(report: Report, names: Sequence[str]) -> str:
    """One sentence on an agent, or on the seeds of one config: its wins beside the solver's."""
    rows = [row for row in report.summaries if row["agent"] in names]
    first, rate = rows[0], fmean(row["win_rate"] for row in rows)
    if len(rows) == 1:
        sentence = f"{label(first)} wins {rate:.1%} of {first['deals']:,} deals"
        sentence += f" ({first['wins']:,} games; 95% interval {_range(first['interval'])})"
    else:
        sentence = f"The {len(rows)} runs win {rate:.1%} of {first['deals']:,} deals on average"
    sentence += " with the stock in view" * first["sees_stock"]
    if first["winnable"] and not first["unmapped"]:
        share = fmean(row["winnable_share"] for row in rows)
        sentence += f" and {share:.1%} of those known to be winnable"
    for solver in (row for row in report.summaries if "budget" in row):
        sentence += f"; the solver, which sees every hidden card, wins {solver['win_rate']:.1%}"
        sentence += f" of the first {solver['deals']:,}" * (solver["deals"] < first["deals"])
        sentence += "" if solver["stored"] else f" at {solver['budget']} a deal"
    return sentence + "."


def outline(report: Report) -> Listing:
    """The win rates alone, with no notes but who stood in."""
    rows = report.summaries
    cells = [[label(row) + " (stored)" * row["stored"], *_wins(row)] for row in rows]
    notes = [row["note"] for row in rows if row["note"]]
    return Listing(["agent", *_WINS], _by_sight(rows, cells), notes)


def _notes(report: Report) -> list[str]:
    total, cards = len(report.evaluation.deals), report.evaluation.rules.variant.cards
    notes = [f"Home: the mean number of cards, of {cards}, on the foundations when a game ends."]
    widest = max(report.summaries, key=lambda row: row["deals"])
    if widest["winnable"]:
        notes.append(_winnable_note(widest))
    for row in report.summaries:
        if row["note"]:
            notes.append(row["note"])
        notes += [printable(text.format(**row)) for key, text in _REMARKS.items() if row[key]]
        if row["cut_short"] and "-" in row["fingerprint"]:  # the user's code chose its moves
            notes.append(
                f"{printable(row['agent'])} ran out of turns in {row['cut_short']:,} games. The "
                "legal mask lets an agent go round in circles; the useful mask does not."
            )
        if "budget" in row:
            notes.append(_solver_note(row, total))
    if others := ", ".join(report.uncounted):
        notes.append(printable(f"Not counted as seeds, being untrained or repeats: {others}."))
    if any(row["stored"] and "budget" not in row for row in report.summaries):
        notes.append("Stored: those games were played earlier. evaluate --fresh plays ours again.")
    return notes


def differences(report: Report, pairs: Sequence[Row], *, holm: bool = False) -> Listing:
    """Paired differences, apart where one side sees the stock."""
    rows = {row["agent"]: row for row in report.summaries}
    names = {row["agent"]: label(row | {"teacher": None}) for row in report.summaries}
    cells = [
        [
            names[row["first"]],
            names[row["second"]],
            f"{row['only_first']:,} : {row['only_second']:,}",
            *_difference(row),
            *([_p_value(row["p_holm"])] if holm else []),
        ]
        for row in pairs
    ]
    note = (
        "Won alone: the deals that only the agent won, and those that only its rival won. "
        "Points: its win rate less its rival's, in percentage points, on the deals that both "
        "played. p is from McNemar's exact test."
    )
    return Listing(
        ["agent", "against", "won alone", "points", "95% interval", "p", *["p, Holm"] * holm],
        _by_sight([rows[pair["first"]] for pair in pairs], cells),
        [note + " Holm's p allows for every test in this table." * holm],
        name_columns=2,
    )


def brief(report: Report, *, with_differences: bool = True) -> list[Listing]:
    """The tables for a terminal: win rates, and then configs or neighbours in the ranking."""
    shown = [win_rates(report)]
    if report.has_seeds:
        shown += [configs(report), config_differences(report)]
    elif with_differences:
        shown.append(differences(report, report.evaluation.neighbours()))
    return [table for table in (*shown, regrets(report)) if table.sections]


def regrets(report: Report) -> Listing:
    """Each agent's regret, with no rows unless games were rated."""
    keys = ("total", *STAGES, *KINDS)
    cells = [
        [printable(name), f"{row['games']:,}", *(f"{100 * row[key]:.1f}" for key in keys)]
        for name, row in report.regrets.items()
    ]
    note = (
        "Regret: the chance of winning, in points for a game, that an agent's moves give away "
        "beside the planner's own. It is split by thirds of the stock and the ending, and again by "
        "the move played: a draw, a move home, or one to a column from the waste or from a column. "
        "A game that is given up or forfeited is charged under quit with the chance that was left."
    )
    return Listing(["agent", "games", "regret", *keys[1:]], {"": cells} if cells else {}, [note])


def configs(report: Report) -> Listing:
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
    return Listing(
        ["config", "seeds", f"wins of {rows[0]['deals']:,}", "mean", "95% interval", "home"],
        _by_sight(rows, cells),
        ["Student's interval over seeds: it shows the luck of training, on these deals."],
    )


def config_differences(report: Report) -> Listing:
    """Differences between configs, with no rows unless two have several seeds."""
    names = {group.label: label(group.summary() | {"teacher": None}) for group in report.groups}
    cells = [
        [names[row["first"]], names[row["second"]], *_difference(row)]
        for row in group_pairs(report.groups)
    ]
    return Listing(
        ["config", "against", "points", "95% interval", "p"],
        {"": cells} if cells else {},
        ["Welch's test over seeds."],
        name_columns=2,
    )
