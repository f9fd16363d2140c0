"""Deals that one agent won and another lost, as positions that the page steps through."""

import itertools
from typing import Any

import numpy as np

from agents.evaluation.results import LINES_KEPT, AgentGames, Evaluation
from agents.evaluation.stored import SAVED
from agents.reports.tables import printable
from ft_gym.drawing.scenes import scenes
from ft_gym.drawing.text import foundation_tops
from ft_gym.rules.cards import card_name
from ft_gym.rules.state import COLUMNS, STOCK_SIZE, State, column_cards, waste_cards

MAX_REPLAYS = 10


def _piles(state: State) -> list[str]:
    """The foundations' tops, the waste and then each column, two letters to a card."""
    piles = [foundation_tops(state), waste_cards(state).tolist()]
    piles += [column_cards(state, column).tolist() for column in range(state[COLUMNS])]
    return ["".join(card_name(card) if card else "--" for card in pile) for pile in piles]


def _game(evaluation: Evaluation, games: AgentGames, index: int) -> dict[str, Any]:
    """Each frame has only the piles that changed, so the page needs no rules and little room."""
    deal, entrant = evaluation.deals[index], games.entrant
    game = entrant.game(deal, evaluation.seed)
    line = games.lines[index] if games.lines else entrant.lines_of([deal], evaluation.seed)[0]
    game.play_line(line, from_start=True)
    frames, shown = [], dict[int, str]()
    for scene in scenes(game):
        piles = dict(enumerate(_piles(scene.state)))
        changed = {place: pile for place, pile in piles.items() if shown.get(place) != pile}
        frames.append([scene.caption, int(scene.state[STOCK_SIZE]), changed])
        shown = piles
    name = printable(games.name) + " (sees the stock)" * games.entrant.spec.sees_stock
    return {"agent": name, "won": game.won, "home": game.home, "frames": frames}


def choose_replays(evaluation: Evaluation) -> list[dict[str, Any]]:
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
            if len(replays) == MAX_REPLAYS:
                return replays
    return replays
