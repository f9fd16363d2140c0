"""What `agents.evaluate` returns: a list of rows, with the comparisons between them."""

import io
import os
from pathlib import Path
from typing import Any

import numpy as np
from numpy.typing import NDArray

from agents.reports.files import write_report
from agents.reports.report import Report
from agents.reports.terminal import print_report


class Result(dict[str, Any]):
    """One row of figures. Its keys are those of `--json`, and can also be read as attributes."""

    def __getattr__(self, key: str) -> Any:
        try:
            return self[key]
        except KeyError:
            raise AttributeError(f"This row has no {key!r}; it has {', '.join(self)}.") from None

    def __dir__(self) -> list[str]:
        return [*super().__dir__(), *self]


class Results(list[Result]):
    """A `Result` for each agent, in the order that they were given.

    `results["greedy"]` finds a row by its agent's name. `print(results)` gives the command's
    tables, a notebook shows them too, and `pandas.DataFrame(results)` takes the rows as they are.
    """

    def __init__(self, report: Report) -> None:
        super().__init__(map(Result, report.in_given_order()))
        self._report = report

    def __getitem__(self, key: Any) -> Any:
        if isinstance(key, str):
            return {row["agent"]: row for row in self}[key]
        return super().__getitem__(key)

    @property
    def deals(self) -> list[int]:
        """The deals' numbers, in the order that they were played."""
        return list(self._report.evaluation.deals)

    @property
    def home(self) -> dict[str, NDArray[np.int64]]:
        """For each agent's name, its cards home at the end of each of `deals`."""
        finished = self._report.evaluation.finished
        return {games.name: np.array(games.home, np.int64) for games in finished}

    @property
    def pairs(self) -> list[Result]:
        """Each two agents compared on the deals that both played, the higher ranked `first`.

        A row has `first`, `second`, `deals`, `both`, `only_first`, `only_second`, the `difference`
        of their win rates with its `interval`, `p_value`, and `p_holm`.
        """
        return list(map(Result, self._report.evaluation.pairs()))

    @property
    def configs(self) -> list[Result]:
        """For runs, a row for each config, with its mean `win_rate` and `interval` over seeds."""
        return [Result(group.summary()) for group in self._report.groups]

    @property
    def forfeits(self) -> list[Result]:
        """The `agent`, `deal`, refused `answer` and `moves` of each game that was forfeited."""
        return list(map(Result, self._report.evaluation.forfeits()))

    @property
    def regret(self) -> dict[str, Result]:
        """For each agent whose games were rated, the chance that it gives away in a game.

        A row has the `games` that were rated, the `total`, and that by stage (`early`, `middle`,
        `late`, `ending`) and by the kind of move played (`draw`, `home`, `waste`, `column`).
        """
        return {name: Result(row) for name, row in self._report.regrets.items()}

    def write_report(self, folder: str | os.PathLike[str]) -> Path:
        """Write the HTML page and the report's other files in a folder, and return the page."""
        return write_report(self._report, Path(folder))

    def __str__(self) -> str:
        text = io.StringIO()
        print_report(self._report, as_json=False, file=text)
        return text.getvalue().rstrip()

    def _repr_html_(self) -> str:
        from agents.reports.page import render_tables  # it loads Matplotlib

        return render_tables(self._report)
