"""A report as one HTML page, with replays, that needs no other file and no network."""

import itertools
from typing import Any

import jinja2
import numpy as np

import ft_gym
from agents.evaluation.results import LINES_KEPT, AgentGames, Evaluation
from agents.evaluation.stored import RESULTS_FORMAT, SAVED
from agents.reports import charts, tables
from agents.reports.report import Report
from ft_gym.drawing.scenes import scenes
from ft_gym.drawing.text import foundation_tops
from ft_gym.rules.cards import card_name
from ft_gym.rules.state import COLUMNS, STOCK_SIZE, State, column_cards, waste_cards

_MOST_REPLAYS = 10
_PAIRS_SHOWN = 21  # all pairs of seven agents; a longer table starts folded
# Every value is escaped, unless a template marks it `safe`, as it does our own SVG.
_TEMPLATES = jinja2.Environment(
    loader=jinja2.PackageLoader("agents.reports"),
    autoescape=True,
    undefined=jinja2.StrictUndefined,
    trim_blocks=True,
    lstrip_blocks=True,
)


def render_page(report: Report, drawn: dict[str, str]) -> str:
    """The page's text, given the charts that are files too. Empty sections are left out."""
    pairs = report.evaluation.pairs()
    configs = [tables.configs, tables.config_differences] if report.has_seeds else []
    return _TEMPLATES.get_template("report.html").render(
        setting=tables.setting(report),
        win_rates=tables.win_rates(report),
        configs=[table(report) for table in configs],
        differences=tables.differences(report, pairs, holm=True),
        regrets=tables.regrets(report),
        folded_pairs=len(pairs) if len(pairs) > _PAIRS_SHOWN else 0,
        charts=drawn | {"cards-home.svg": charts.cards_home(report)},
        replays=_replays(report.evaluation),
        release=ft_gym.__version__,
        report_format=RESULTS_FORMAT,
    )


def render_tables(report: Report) -> str:
    """The terminal's tables as a piece of HTML, for a notebook."""
    template = _TEMPLATES.get_template("notebook.html")
    return template.render(setting=tables.setting(report), tables=tables.brief(report))


def _piles(state: State) -> list[str]:
    """The foundations' tops, the waste and then each column, two letters to a card."""
    piles = [foundation_tops(state), waste_cards(state).tolist()]
    piles += [column_cards(state, column).tolist() for column in range(state[COLUMNS])]
    return ["".join(card_name(card) if card else "--" for card in pile) for pile in piles]


def _game(evaluation: Evaluation, games: AgentGames, index: int) -> dict[str, Any]:
    """Each frame has only the piles that changed, so the page needs no rules and little room."""
    line = games.lines[index] if games.lines else ""
    game = games.entrant.replayed(evaluation.deals[index], evaluation.contest.seed, line)
    frames, shown = [], dict[int, str]()
    for scene in scenes(game):
        piles = dict(enumerate(_piles(scene.state)))
        changed = {place: pile for place, pile in piles.items() if shown.get(place) != pile}
        frames.append([scene.caption, int(scene.state[STOCK_SIZE]), changed])
        shown = piles
    name = tables.printable(games.name) + " (sees the stock)" * games.entrant.spec.sees_stock
    return {"agent": name, "won": game.won, "home": game.home, "frames": frames}


def _replays(evaluation: Evaluation) -> list[dict[str, Any]]:
    """For agents next to each other in the ranking, the first deal that each alone won."""
    replays = []
    known = [games for games in evaluation.ranked()[::-1] if games.entrant.spec.kind != SAVED]
    for pair in itertools.pairwise(known):
        kept = min(LINES_KEPT, *(len(games.home) for games in pair))
        for winner, loser in (pair, pair[::-1]):
            alone = np.flatnonzero(evaluation.won(winner)[:kept] & ~evaluation.won(loser)[:kept])
            if len(alone) and not loser.entrant.gives_verdicts:
                both = [_game(evaluation, games, alone[0]) for games in (winner, loser)]
                replays.append({"deal": str(evaluation.deals[alone[0]]), "games": both})
            if len(replays) == _MOST_REPLAYS:
                return replays
    return replays
