"""The requests that the OpenAPI document shows. The tests send every one."""

from typing import Any

from fastapi import Body

from ft_gym import Game


def _body(**examples: tuple[str, dict[str, Any]]) -> Any:
    return Body(
        openapi_examples={
            name: {"summary": summary, "value": value}
            for name, (summary, value) in examples.items()
        }
    )


HINT = _body(
    deal=("A deal and the moves so far", {"deal": 1, "moves": ["7-3", "d"]}),
    position=("A position, with no stock", {"position": Game(2).position(stock=False)}),
    rules=(
        "Other rules and another agent",
        {"deal": 2, "variant": "streets", "auto_home": "aces-twos", "agent": "lookahead"},
    ),
)
MOVES = _body(
    deal=("The start of a deal", {"deal": 1}),
    move=("Make a move", {"deal": 1, "moves": ["7-3"], "move": "d"}),
    refused=("Try an illegal move", {"deal": 1, "move": "0-1"}),
)
SOLVE = _body(
    deal=("A full deal", {"deal": 2, "seconds": 3}),
    position=("A position, with its stock", {"position": Game(1, "mini").position()}),
)
CHANCES = _body(
    game=("A game of draws alone", {"deal": 2, "moves": ["d"] * 20}),
)
REVIEW = _body(
    game=("A game of nothing but draws", {"deal": 2, "variant": "mini", "moves": ["d"] * 32}),
)
