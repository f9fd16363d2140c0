"""Makes the engine's data: `python -m agents.web.building AGENT FOLDER`.

It is a process of its own, because Numba reads the settings that `wasm` needs as it starts.
"""

import json
import sys
from collections.abc import Callable
from pathlib import Path
from typing import Any
from unittest import mock

import numpy as np

import ft_gym
from agents.hints import adviser, drops, hinting, ratings, standing, winnable
from agents.hints.desk import desk
from agents.planner import following
from agents.planner.plans import Planner
from agents.planner.progress import MAX_RECENT
from agents.players.registry import AgentSpec, load_player, plays, resolve, whoever_plays
from agents.players.searching import SearchingPlayer
from agents.server import _requests as requests
from agents.server._routes import VARIANT_KEYS
from agents.server._settings import DEFAULT_SECONDS, MAX_MOVES
from agents.web import routes
from agents.web.memory import Layout
from agents.web.wasm import compile_wasm
from ft_gym import Game, InputError
from ft_gym.rules import dealing, deals, facts, laying_out
from ft_gym.rules.cards import RANKS, SUIT_SYMBOLS, SUITS, card_name, deck, parse_card
from ft_gym.rules.moves import DRAW, HOME, WASTE, make_move
from ft_gym.rules.notation import move_name, parse_move
from ft_gym.rules.positions import LISTED_PILES
from ft_gym.rules.state import WASTE_SIZE, empty_state
from ft_gym.rules.variants import (
    AUTO_HOMES,
    CAPACITIES,
    MAX_COLUMNS,
    MAX_RANKS,
    VARIANTS,
    Rules,
    Variant,
    make_rules,
)
from ft_gym.search.evaluator import for_another_thread
from ft_gym.solver import beams, bisection, compact, endings, review
from ft_gym.solver.beam import LONGEST_WIN
from ft_gym.solver.macros import series
from ft_gym.solver.solve import require_stock

_STAND_IN = "lookahead"
_LONGEST_SEARCH_SECONDS = 600


def _entries(values: dict[str, Any], planner: Planner) -> dict[Any, tuple[Any, ...]]:
    """The kernels that the engine calls, each with arguments of the right types."""
    game, mine, solver, known = (values[name] for name in ("game", "desk", "solver", "bisection"))
    notes, sheet, state, line = mine.notes, mine.notes.sheet, game.state, game.line
    return {
        dealing.deal_cards: (state, 0, 0, game.words),
        laying_out.lay_out: (sheet, state, game.listing, 0, True),
        endings.nothing_hidden: (state,),
        routes.replay: (sheet, game, line, True),
        routes.try_move: (sheet, game, 0, 0, True),
        routes.say_piles: (sheet, state),
        routes.say_history: (sheet, game, line),
        standing.say_standing: (mine, state),
        following.first_recent: (line,),
        hinting.check_stock: (sheet, state),
        hinting.take_question: (sheet, mine.options.past, state, line),
        hinting.advise: (planner, notes, mine.options, state, line),
        ratings.begin_rating: (values["ratings"], state),
        ratings.rate_next: (planner, values["ratings"], line),
        drops.say_chances: (notes, values["ratings"], state, line),
        winnable.say_if_winnable: (planner, notes, line, state),
        series.suits_macro_beams: (state,),
        compact.begin_solving: (solver, state, True),
        compact.advance_solving: (solver, planner.evaluator),
        compact.positions_made: (solver,),
        compact.say_solution: (sheet, solver),
        bisection.begin_bisection: (known, state, line),
        routes.begin_question: (known, solver),
        routes.end_question: (known, solver),
        bisection.say_review: (sheet, known, line),
    }


def _complaint(reader: Callable[[Any], Any], bad: Any = "\0") -> str:
    """What a reader says of a bad value, with `{}` where the value stands."""
    try:
        reader(bad)
    except InputError as error:
        return str(error).replace(repr(bad), "{}")
    raise AssertionError(reader)


def _notation() -> dict[str, Any]:
    columns, counts = range(MAX_COLUMNS), range(1, MAX_RANKS + 1)
    moves = [make_move(a, b, n) for a in columns for b in columns for n in counts]
    moves += [make_move(a, b, 1) for a in (*columns, WASTE) for b in (*columns, HOME)]
    spellings = [rank + suit for rank in (*RANKS, "10") for suit in SUITS + SUIT_SYMBOLS]
    unordered = Game.from_position(Game(1).position(stock=False))
    return {
        "moveCodes": {move_name(move): move for move in (DRAW, *moves)},
        "cardCodes": {spelling: parse_card(spelling) for spelling in spellings},
        "cardNames": {card: card_name(card) for card in deck(MAX_RANKS)},
        "pileNames": facts.PILE_NAMES,
        "listedPiles": LISTED_PILES,
        "mostColumns": MAX_COLUMNS,
        "lastDeal": str(deals.LAST_DEAL),
        "firstTwisterDeal": deals.FIRST_TWISTER_DEAL,
        "complaints": {
            "move": _complaint(parse_move),
            "card": _complaint(parse_card),
            "deal": _complaint(deals.parse_deal),
            "game": requests.ONE_START,
            "stock": _complaint(require_stock, unordered).partition(" of ")[0] + " of the stock.",
            "winnable": winnable.NONE_FOUND,
        },
    }


class _Players:
    """Adds the planner of each agent under each rule to a layout, once for each set of weights."""

    def __init__(self, layout: Layout) -> None:
        self.planners: dict[str, Planner] = {}
        self._layout = layout

    def under(self, spec: AgentSpec, rules: Rules) -> dict[str, Any] | None:
        """Who plays for an agent, or `None` if no one can."""
        if not plays(spec := whoever_plays(spec, rules), rules):
            return None
        player, weights = load_player(spec, rules), spec.weights_for(rules)
        assert isinstance(player, SearchingPlayer)
        variant = (weights.label.rules if weights else rules).variant
        place = list(VARIANTS.values()).index(variant) if variant in VARIANTS.values() else "own"
        name = f"{'weights' if weights else 'heuristic'}-{place}"
        if name not in self.planners:
            # Planners of one budget differ only in what they know, and can share their memory.
            mine = player.planner
            like = next((p for p in self.planners.values() if p.budget == mine.budget), None)
            if like is None:
                like = mine
                self._layout.add(f"memory-{len(self.planners)}", mine.tree)
                self._layout.add(f"replies-{len(self.planners)}", mine.race)
            self.planners[name] = like._replace(
                evaluator=mine.evaluator, calibration=mine.calibration
            )
            self._layout.add(name, self.planners[name])
        note = spec.note and adviser.STAND_IN
        return {"agent": spec.name, "note": note, "value": name, "rates": player.states_chances}


def _variant(variant: Variant, specs: list[AgentSpec], players: _Players) -> dict[str, Any]:
    def under(capacity: str) -> dict[str, Any]:
        rules = {mode: make_rules(variant, capacity, mode) for mode in AUTO_HOMES}
        return {
            "headers": {mode: empty_state(r)[:WASTE_SIZE].tolist() for mode, r in rules.items()},
            "players": {spec.name: players.under(spec, rules["off"]) for spec in specs},
        }

    return {
        "row": {key: getattr(variant, key) for key in VARIANT_KEYS},
        "guided": beams.has_guide(variant),
        "capacities": {capacity: under(capacity) for capacity in CAPACITIES},
    }


def build(agent: str, folder: Path) -> None:
    """Write `data.js`, and beside it the files in `data/` that it names."""
    spec, layout = resolve(agent), Layout()
    specs = list({each.name: each for each in (spec, resolve(_STAND_IN))}.values())
    variants = [spec.default_rules.variant] if spec.default_rules else VARIANTS.values()
    # Memory that NumPy leaves as it finds it is zero in the engine, and must not be written out.
    with mock.patch("numpy.empty", np.zeros):
        values = {
            "game": routes.new_replay(),
            "desk": desk(),
            "ratings": ratings.new_ratings(routes.LONGEST_LINE),
            "solver": compact.new_compact_solver(),
            "guide": for_another_thread(beams.guide()),
            "bisection": bisection.new_bisection(routes.LONGEST_LINE, LONGEST_WIN),
        }
        for name, value in values.items():
            layout.add(name, value)
        players = _Players(layout)
        offered = {variant.name: _variant(variant, specs, players) for variant in variants}
    wasm = compile_wasm(_entries(values, next(iter(players.planners.values()))))
    models = (
        requests.GameRequest,
        requests.MovesRequest,
        requests.HintRequest,
        requests.SolveRequest,
    )
    data = {
        "version": ft_gym.__version__,
        "agents": [each.name for each in specs],
        "variants": offered,
        "limits": {
            "moves": MAX_MOVES,
            "recent": MAX_RECENT,
            "max_seconds": _LONGEST_SEARCH_SECONDS,
        },
        "defaultSeconds": DEFAULT_SECONDS,
        "dealsTried": winnable.MOST_DEALS_TRIED,
        "noChances": adviser.NO_CHANCES,
        "reviewFormat": review.REVIEW_FORMAT,
        "certain": facts.CERTAIN,
        "forms": facts.FORMS,
        "templates": facts.TEMPLATES,
        "schemas": {model.__name__: model.model_json_schema() for model in models},
        "values": layout.values,
        "arrays": layout.arrays,
        **_notation(),
    }
    files = {f"{name}.bin": content for name, content in layout.files.items()} | {
        "kernels.wasm": wasm
    }
    (folder / "data").mkdir()
    for name, content in files.items():
        (folder / "data" / name).write_bytes(content)
    # Bundlers find the files by addresses that are spelled out.
    urls = "".join(f'  "{name}": new URL("./data/{name}", import.meta.url),\n' for name in files)
    text = json.dumps(json.dumps(data, separators=(",", ":")))
    (folder / "data.js").write_text(
        f"export const FILES = {{\n{urls}}};\nexport const DATA = JSON.parse({text});\n", "utf-8"
    )


if __name__ == "__main__":
    build(sys.argv[1], Path(sys.argv[2]))
