"""What counts as a method, as a seed and as a sample."""

import functools

import pytest

import agents
from ft_gym import Game, InputError

MINI = {"deals": "1-12", "variant": "mini"}
COMMAND = ("evaluate", "--deals", "1-12", "--variant", "mini", "--workers", 1)
GREEDY = agents.load("greedy")


def picking(place, turn):
    slips = turn.rng.random() < abs(place) / 20
    return turn.moves[place % len(turn.moves)] if slips else GREEDY.act_batch([turn])[0]


def seeds(*places):
    return [functools.partial(picking, place) for place in places]


@pytest.fixture(scope="module")
def reports(tmp_path_factory):
    """Two reports, each with three seeds of a method `mine`, and with two of our agents."""
    folders = [tmp_path_factory.mktemp(name) for name in ("old", "new")]
    for folder, places in zip(folders, [(0, 1, 2), (-1, -2, -3)], strict=True):
        entrants = [{"mine": seeds(*places)}, "random", "solver"]
        agents.evaluate(entrants, **MINI, report=folder)
    return [folder / "report.json" for folder in folders]


def test_two_reports_methods_of_one_name_stay_apart(cli, reports):
    job = (*COMMAND, f"before={reports[0]}", f"after={reports[1]}")
    rows = [row for row in cli(*job, "--json").rows if "config" in row]
    assert [(row["config"], len(row["seeds"])) for row in rows] == [
        ("before mine", 3),
        ("after mine", 3),
    ]
    assert "Welch" in cli(*job).stdout


def test_no_row_vanishes(cli, reports, tmp_path):
    agents.evaluate("lookahead@10", **MINI, report=tmp_path)
    given = reports[0], tmp_path / "report.json", "g=greedy", "g=random"
    names = {row.get("agent") for row in cli(*COMMAND, *given, "--json").rows}
    assert names >= {"mine 0", "solver", "lookahead@10", "g", "g #2"}
    both = agents.evaluate([reports[0], "solver"], **MINI, solver_positions=10)
    assert both["solver"].wins > both["solver #2"].wins


def test_only_distinct_trained_agents_are_seeds(reports):
    results = agents.evaluate({"both": reports}, **MINI)
    assert [len(row.seeds) for row in results.configs] == [6]
    assert {"random", "solver"} <= {row.agent for row in results}
    same = {"own": seeds(1, 1, 1), "ours": ["planner@10", "planner@20", "greedy"]}
    results = agents.evaluate(same, **MINI)
    assert [(row.agents, row.interval) for row in results.configs] == [
        (["own 0"], None),
        (["ours 0"], None),
    ]
    assert "own 1, own 2, ours 1, ours 2." in " ".join(str(results).split())


def test_a_report_on_starts_that_another_seed_shuffled_is_refused(tmp_path):
    starts = [Game(deal, "mini").position(stock=False) for deal in (50_001, 50_002)]
    agents.evaluate("greedy", starts=starts, variant="mini", seed=1, report=tmp_path)
    assert agents.evaluate(tmp_path / "report.json", starts=starts, seed=1)[0].stored
    with pytest.raises(InputError, match="played under seed 1, not 0"):
        agents.evaluate(tmp_path / "report.json", starts=starts)


def test_repeated_starts_count_once_in_any_order_of_their_columns():
    starts = [Game(deal, "mini").position() for deal in range(50_001, 50_021)]
    mirrored = [start | {"columns": start["columns"][::-1]} for start in starts]
    play = functools.partial(agents.evaluate, ["greedy", "random"], variant="mini")
    with pytest.warns(UserWarning, match="180 duplicate starts"):
        repeated = play(starts=(starts + mirrored) * 5)
    assert repeated[0].deals == 20 and repeated.pairs == play(starts=starts).pairs


@pytest.mark.parametrize(("played", "entered"), [("1-40", "1-20"), ("3001-3020", "3001-3020")])
def test_a_saved_solver_row_is_the_row_that_it_would_be_again(tmp_path, played, entered):
    agents.evaluate(["greedy", "solver"], played, variant="mini", report=tmp_path)
    saved = agents.evaluate(tmp_path / "report.json", entered)
    fresh = agents.evaluate(["greedy", "solver"], entered, variant="mini")
    assert fresh["solver"].lost > 0
    for key in ("wins", "lost", "unknown", "winnable", "undecided", "stored_deals"):
        assert [row.get(key) for row in saved] == [row.get(key) for row in fresh]


def test_a_stopped_evaluation_does_not_call_its_seeds_repeats(capsys):
    def pressing_ctrl_c(turn):
        raise KeyboardInterrupt

    with pytest.raises(KeyboardInterrupt):
        agents.evaluate({"mine": [*seeds(1, 2), pressing_ctrl_c]}, **MINI, verbose=True)
    table = capsys.readouterr().out
    assert "mine 0" in table and "mine 1" in table
    assert "Not counted" not in table and "mine 2" not in table
