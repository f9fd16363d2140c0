"""Files of deals, of positions and of games as what a run learns from."""

import json

import gymnasium
import pytest

import agents
from agents.runs import Run
from ft_gym import Game, InputError
from tests.tiny import midgame, tiny_config

TRAINING_DEALS = range(2_000_001, 2_000_009)


def write_starts(path, deals=TRAINING_DEALS, stock=True):
    positions = [midgame(deal, 10, "mini").position(stock=stock) for deal in deals]
    for position in positions:
        position.pop("deal", None)
    path.write_text("".join(json.dumps(position) + "\n" for position in positions))
    return positions


def test_an_environment_starts_from_the_positions_and_shuffles_a_stock_with_no_order(tmp_path):
    positions = write_starts(path := tmp_path / "starts.jsonl", TRAINING_DEALS[:2], stock=False)
    env = gymnasium.make("ft_gym:FortyThieves-v0", variant="mini", starts=path, stock="open")
    seen = []
    for seed in range(12):
        env.reset(seed=seed)
        seen.append(env.unwrapped.position())
    assert {str(one["columns"]) for one in seen} == {str(one["columns"]) for one in positions}
    assert len({str(one["stock"]) for one in seen}) > 6


def test_a_run_keeps_a_copy_of_its_files_of_deals_and_starts(tmp_path):
    write_starts(starts := tmp_path / "starts.jsonl")
    (deals := tmp_path / "deals.txt").write_text("2000001\n2000005\n")
    runs = [
        agents.train(tiny_config(), {key: str(path)}, runs=tmp_path / key)
        for key, path in (("env.starts", starts), ("env.deals", deals))
    ]
    starts.unlink(), deals.unlink()
    from_starts, from_deals = (Run.open(run.folder).config.env for run in runs)
    assert len(from_starts.loaded_starts().known) == 8 and from_deals.deals == "2000001, 2000005"


@pytest.mark.parametrize("deal", [7, 20003])
def test_a_position_of_a_held_out_deal_is_refused_even_without_its_number(tmp_path, deal):
    write_starts(path := tmp_path / "starts.jsonl", [2_000_001, deal])
    with pytest.raises(InputError, match=f"Number 2 in env.starts is from deal {deal}"):
        tiny_config("ppo", f"env.starts={path}")


OVER = {"variant": "mini", "columns": [["6H"], [], [], []]}
OVER["foundations"] = ["6C", "6C", "6S", "6S", "6D", "6D", "6H", "5H"]


def test_starts_with_no_move_under_the_runs_rules_are_left_out(cli, tmp_path):
    starts = [OVER, *write_starts(tmp_path / "starts.jsonl")]
    with pytest.warns(UserWarning, match=r"Left out 1 of 9 starts.*number 1") as said:
        run = agents.train(tiny_config(), {"env.starts": starts}, runs=tmp_path)
    assert run.status == "finished" and len(said) == 1
    with pytest.raises(InputError, match="None of the starts has a move"):
        agents.train(tiny_config("planner"), {"env.starts": [OVER]}, runs=tmp_path / "none")
    assert not (tmp_path / "none").exists()
    arguments = {"id": "ft_gym:FortyThievesMini-v0", "starts": starts[:2]}
    with pytest.warns(UserWarning, match="Left out 1 of 2"):
        env = gymnasium.make(**arguments, auto_home="safe")
    assert all(env.reset(seed=seed)[1]["action_mask"].any() for seed in range(20))
    env = gymnasium.make(**arguments)  # here the last card waits to be played
    assert {
        env.reset(seed=seed) and env.unwrapped.position()["columns"][0] == ["6H"]
        for seed in range(20)
    } == {True, False}


def test_a_file_of_positions_names_its_bad_line(tmp_path):
    write_starts(path := tmp_path / "starts.jsonl")
    lines = path.read_text().splitlines()
    path.write_text("\n".join([*lines[:2], lines[2].replace('"waste": [', '"waste": ["ZZ", ')]))
    with pytest.raises(InputError, match=r"starts\.jsonl.*Line 3: .*ZZ"):
        agents.evaluate("greedy", starts=path, variant="mini")


def test_an_evaluation_plays_from_starts_and_hides_their_stocks(tmp_path):
    positions, known = write_starts(path := tmp_path / "starts.jsonl"), []

    def watcher(turn):
        known.append(turn.game.stock_known and len(set(turn.game.position()["stock"])) > 1)
        return turn.moves[-1]

    results = agents.evaluate(["greedy", watcher], starts=path, variant="mini")
    assert len(known) > 50 and not any(known)
    for position, home in zip(positions, results.home["greedy"], strict=True):
        game, greedy = Game.from_position(position), agents.load("greedy")
        while move := greedy.move(game):
            game.play(move)
        assert game.home == home


def test_distil_learns_from_the_solver_or_from_games_and_is_marked_as_taught(tmp_path):
    games = tmp_path / "games.jsonl"
    agents.evaluate("greedy", TRAINING_DEALS, variant="mini", games=games)
    for number, teacher in enumerate(("solver", str(games))):
        changes = {"distil.teacher": teacher, "distil.solver_positions": 2000}
        run = agents.train(tiny_config("distil"), changes, runs=tmp_path / str(number))
        (row,) = agents.evaluate(run, "20001-20005")
        assert (row.teacher, row.sees_stock) == (teacher, False)
    agents.evaluate("greedy", "1-3", variant="mini", games=games)
    with pytest.raises(InputError, match=r"Deal 1 is in both .*games.jsonl and compare"):
        agents.train(tiny_config("distil"), {"distil.teacher": str(games)}, runs=tmp_path)
