"""Makes the engine's data: `python -m agents.web.building FOLDER AGENT [VARIANT ...]`.

It is a process of its own, because Numba reads the settings that `wasm` needs as it starts.
"""

import json
import sys
from collections.abc import Sequence
from dataclasses import replace
from pathlib import Path
from typing import Any, NamedTuple

import numpy as np

from agents._defaults import HINTS_AGENT
from agents.api import grading, positions, requests, solving
from agents.api.routes import ROUTES, Api
from agents.hints import Adviser, answering
from agents.hints.adviser import NO_CHANCES, STAND_IN
from agents.hints.ratings import new_ratings
from agents.hints.workspace import workspace
from agents.planner.following import first_recent
from agents.planner.plans import PlanSearch
from agents.players.registry import AgentSpec, resolve
from agents.web.memory import MemoryMap, packed
from agents.web.wasm import compile_wasm
from ft_gym.rules import dealing, deals, facts, notation, replaying, variants
from ft_gym.rules.cards import SPELLINGS, card_name, deck
from ft_gym.rules.laying_out import Listing, lay_out, new_listing
from ft_gym.rules.moves import DRAW, HOME, WASTE, Moves, make_move
from ft_gym.rules.positions import LISTED_PILES
from ft_gym.rules.state import STATE_SIZE, TALON_SLOTS, WASTE_SIZE, State, empty_state
from ft_gym.rules.variants import AUTO_HOMES, CAPACITIES, VARIANTS, Rules, Variant, make_rules
from ft_gym.rules.wording import ERRORS
from ft_gym.solver.bisection import new_bisection
from ft_gym.solver.compact import new_compact_solver
from ft_gym.solver.endings import nothing_hidden
from ft_gym.solver.macros.ways import LONGEST_WIN
from ft_gym.solver.review import REVIEW_FORMAT

_LIMITS = {"body_bytes": None, "max_seconds": 600}
_LONGEST_LINE = requests.MAX_MOVES + TALON_SLOTS  # as any card may go home by itself
_TABLES = "tables.bin"


class _Game(NamedTuple):
    """Room for a request's game, as `replaying.replay` and the kernels that set one up take it."""

    start: State
    state: State
    line: Moves
    given: Moves
    listing: Listing
    words: dealing.Words


def _new_game() -> _Game:
    states = (np.zeros(STATE_SIZE, np.int8) for _ in range(2))
    lines = (np.zeros(_LONGEST_LINE, np.int16) for _ in range(2))
    return _Game._make((*states, *lines, new_listing(), np.zeros(dealing.TWISTER_WORDS, np.int64)))


def _compile(values: dict[str, Any], planner: PlanSearch) -> bytes:
    """The kernels that the engine calls, from arguments of the right types."""
    game, memory, solver = values["game"], values["workspace"], values["solver"]
    output, state, line = memory.notes.output, game.state, game.line
    return compile_wasm(
        {
            dealing.deal_cards: (state, 0, 0, game.words),
            lay_out: (output, state, game.listing, 0, True),
            nothing_hidden: (state,),
            replaying.replay: (output, state, line, True, True, state, line),
            first_recent: (line,),
            positions.answer_deal: (output, state),
            positions.answer_moves: (memory, state, line, True, 0),
            answering.answer_hint: (planner, memory, state, line),
            answering.answer_chances: (planner, memory, values["ratings"], state, line, 0),
            grading.answer_grade: (planner, memory, state, line, 0),
            solving.answer_solve: (output, solver, state, 0),
            solving.answer_review: (output, solver, values["bisection"], state, line, 0),
        }
    )


def _notation() -> dict[str, Any]:
    columns, counts = range(variants.MAX_COLUMNS), range(1, variants.MAX_RANKS + 1)
    moves = [make_move(a, b, n) for a in columns for b in columns for n in counts]
    moves += [make_move(a, b, 1) for a in (*columns, WASTE) for b in (*columns, HOME)]
    return {
        "moveCodes": {notation.move_name(move): move for move in (DRAW, *moves)},
        "movePattern": notation.MOVE_PATTERN.pattern,
        "cardCodes": SPELLINGS,
        "cardNames": {card: card_name(card) for card in deck(counts[-1])},
        "pileNames": facts.PILE_NAMES,
        "listedPiles": LISTED_PILES,
        "dealPattern": deals.DEAL_PATTERN.pattern,
        "lastDeal": str(deals.LAST_DEAL),
        "firstTwisterDeal": deals.FIRST_TWISTER_DEAL,
    }


def _player(adviser: Adviser, rules: Rules, memory: MemoryMap) -> dict[str, Any] | None:
    """Who plays for an agent, if anyone can. Its planner is added to the memory."""
    if (searcher := adviser.searcher(rules)) is None:
        return None
    spec = adviser.answering(rules)
    weights = spec.weights_for(rules)
    variant = (weights.label.rules if weights else rules).variant.name
    file = f"weights-{variant if variant in VARIANTS else 'own'}.bin" if weights else _TABLES
    if (name := f"{spec.name} for {variant}") not in memory.values:
        memory.add(name, searcher.planner, file)
    note = spec.note and STAND_IN
    return {"agent": spec.name, "note": note, "planner": name, "rates": searcher.states_chances}


def _offered(api: Api, variant: Variant, capacity: str, memory: MemoryMap) -> dict[str, Any]:
    rules = {mode: make_rules(variant, capacity, mode) for mode in AUTO_HOMES}
    return {
        "headers": {mode: empty_state(r)[:WASTE_SIZE].tolist() for mode, r in rules.items()},
        "players": {name: _player(one, rules["off"], memory) for name, one in api.named.items()},
        "agents": api.able_to_play(rules["off"]),
    }


def _with_weights_for(agent: str, wanted: Sequence[Variant]) -> AgentSpec:
    spec = resolve(agent)
    needed = tuple(filter(None, (spec.weights_for(make_rules(variant)) for variant in wanted)))
    return spec if spec.default_rules else replace(spec, weights=needed)


def build(folder: Path, agent: str, wanted: Sequence[Variant]) -> None:
    """Write `data.js`, and beside it the files in `data/` that it names."""
    spec, memory = _with_weights_for(agent, wanted), MemoryMap()
    # The default agent and the planner share their weights, which a file holds only once.
    others = ("planner", "lookahead") if agent == HINTS_AGENT else ("lookahead",)
    api = Api(spec, _LIMITS, (spec, *(_with_weights_for(one, wanted) for one in others)), wanted)
    values = {
        "game": _new_game(),
        "workspace": workspace(),
        "ratings": new_ratings(_LONGEST_LINE),
        "solver": new_compact_solver(),
        "bisection": new_bisection(_LONGEST_LINE, LONGEST_WIN),
    }
    for name, value in values.items():
        memory.add(name, value, "solver.bin" if name in ("solver", "bisection") else _TABLES)
    rules = {v.name: {c: _offered(api, v, c, memory) for c in CAPACITIES} for v in wanted}
    searcher: Any = api.own.searcher(spec.default_rules or make_rules(wanted[0]))
    files = memory.files() | {"kernels.bin": packed(_compile(values, searcher.planner))}
    data = {
        "about": api.about(),
        "schemas": {name: route.request.model_json_schema() for name, route in ROUTES.items()},
        "rules": rules,
        "values": memory.values,
        "trailers": {name: list(content[-8:]) for name, content in files.items()},
        "forms": facts.FORMS,
        "errors": ERRORS,
        "certain": facts.CERTAIN,
        "noChances": NO_CHANCES,
        "reviewFormat": REVIEW_FORMAT,
        "grades": requests.GRADES,
        "dealsTried": (grading.DEALS_TRIED, grading.DEALS_TRIED_FOR_A_GRADE),
        **_notation(),
    }
    (folder / "data").mkdir()
    for name, content in files.items():
        (folder / "data" / name).write_bytes(content)
    # Bundlers find the files by addresses that are spelled out.
    urls = "".join(f'  "{n}": () => new URL("./data/{n}", import.meta.url),\n' for n in files)
    text = json.dumps(json.dumps(data, separators=(",", ":")))
    (folder / "data.js").write_text(
        f"export const URLS = {{\n{urls}}};\nexport const DATA = JSON.parse({text});\n", "utf-8"
    )


if __name__ == "__main__":
    build(Path(sys.argv[1]), sys.argv[2], [variants.parse_variant(name) for name in sys.argv[3:]])
