"""Hints come from whatever `agents.load` takes or returns, in Python and over HTTP."""

import pytest
from starlette.testclient import TestClient

import agents
from agents.server import Settings, create_app
from ft_gym import Game, InputError


def last_move(turn):
    return turn.moves[-1]


@pytest.mark.parametrize("name", ["planner@100", "greedy"])
def test_a_loaded_agent_gives_the_hints_of_its_name(name):
    assert agents.hint(Game(14), agents.load(name)) == agents.hint(Game(14), name)


def test_a_function_gives_hints_in_python_and_through_a_server():
    advice = agents.hint(Game(1), last_move)
    assert (advice.agent, advice.plan) == ("last_move", ["d"])
    with TestClient(create_app(Settings(agent=agents.load(last_move)))) as client:
        assert client.post("/v1/hint", json={"deal": 1}).json() == advice.to_json()
        assert client.get("/v1/about").json()["agent"] == "last_move"
        assert client.post("/v1/moves", json={"deal": 1}).json()["agents"][-1] == "last_move"


def test_an_agent_that_is_named_like_ours_does_not_replace_it():
    def planner(turn):
        return turn.moves[-1]

    with TestClient(create_app(Settings(agent=planner))) as client:
        assert client.post("/v1/hint", json={"deal": 1}).json()["win_probability"] is None
        assert client.post("/v1/chances", json={"deal": 1}).json()["points"]


def test_an_error_in_an_own_agent_keeps_its_cause():
    with pytest.raises(InputError, match="raised ZeroDivisionError") as caught:
        agents.hint(Game(1), lambda turn: 1 / 0)
    assert isinstance(caught.value.__cause__, ZeroDivisionError)
