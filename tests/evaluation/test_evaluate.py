import json
import signal
import subprocess
import sys
import tracemalloc

import pytest
from scipy import stats

from agents._jobs.pool import Pool
from agents.evaluation import deal_sets, results
from agents.evaluation.contest import make_contest
from agents.evaluation.job import games_file, play_contest
from agents.evaluation.results import Evaluation
from ft_gym import Game, solve
from ft_gym.formats.records import game_record, read_record
from ft_gym.rules.variants import make_rules

MINI = ("--variant", "mini", "--workers", 1)


def untimed(rows):
    return [row | {"seconds": 0} for row in rows]


def games_in(path):
    return [json.loads(line) for line in path.read_text().splitlines()]


def set_map(monkeypatch, verdicts):
    for module in (results, deal_sets):
        monkeypatch.setattr(module, "known_verdicts", lambda rules: verdicts)


def first_win(cli, tmp_path):
    cli("evaluate", "greedy", *MINI, "--deals", "1-30", "--games", tmp_path / "games")
    return next(game["deal"] for game in games_in(tmp_path / "games") if game["won"])


@pytest.mark.parametrize("auto_home", ["off", "aces-twos"])
def test_each_row_agrees_with_its_games_and_each_game_replays(cli, tmp_path, auto_home):
    agents, path = ["solver", "random", "greedy", "lookahead"], tmp_path / "games.jsonl"
    options = ["--deals", "1-20", "--auto-home", auto_home, "--games", path, "--json"]
    rows = cli("evaluate", *agents, *MINI, *options).rows
    assert [row["agent"] for row in rows] == agents
    for row in rows:
        games = [game for game in games_in(path) if game["agent"] == row["agent"]]
        assert [game["deal"] for game in games] == list(range(1, 21))
        replayed = [read_record(game | {"auto_home": "off"}) for game in games]
        assert row["wins"] == sum(game.won for game in replayed)
        assert row["mean_home"] == pytest.approx(sum(game.home for game in replayed) / 20)
        expected = stats.binomtest(row["wins"], 20).proportion_ci(method="wilson")
        assert row["interval"] == pytest.approx(list(expected))
        assert row["sees_stock"] == (row["agent"] == "solver")
    assert rows[0]["wins"] + rows[0]["lost"] + rows[0]["unknown"] == 20
    assert rows[0]["wins"] >= rows[3]["wins"] > rows[1]["wins"]


def test_a_game_depends_on_neither_workers_nor_the_other_deals(cli, tmp_path):
    def play(deals, workers, seed=0):
        options = ["--deals", deals, "--workers", workers, "--seed", seed]
        cli("evaluate", "random", "greedy", "--variant", "mini", *options, "--games", path)
        return games_in(path)

    path = tmp_path / "games"
    alone = play("1-50", 1)
    assert play("1-50", 2) == alone
    assert play("37", 1) == [game for game in alone if game["deal"] == 37]
    assert play("1-50", 1, seed=1) != alone


def test_the_table_keeps_those_who_see_the_stock_apart(cli, own_agents):
    agents = ["own:peeking", "solver", "greedy"]
    text = cli("evaluate", *agents, *MINI, "--deals", "1-12", "--solver-deals", 5).stdout
    assert text.index("greedy") < text.index("Sees the stock") < text.index("own:peeking")
    assert "on only the first 5 deals" in text
    assert "/12" in text
    assert "/5" in text


def test_the_share_of_winnable_deals_comes_from_the_map(cli, tmp_path, monkeypatch):
    won = first_win(cli, tmp_path)
    lost = next(game["deal"] for game in games_in(tmp_path / "games") if not game["won"])
    set_map(monkeypatch, {won: "won", lost: "won", 29_000: "won", 1999: "unknown"})
    (row,) = cli("evaluate", "greedy", *MINI, "--deals", "1-30", "--json").rows
    assert (row["winnable"], row["winnable_share"], row["undecided"]) == (2, 0.5, 28)
    assert row["winnable_bounds"] == [row["wins"] / 30, row["wins"] / (row["wins"] + 1)]
    text = " ".join(cli("evaluate", "greedy", *MINI, "--deals", "1-30,1999").stdout.split())
    assert "bounds" in text and "29 of 31 undecided, 28 of them outside the map" in text
    (row,) = cli("evaluate", "greedy", *MINI, "--deals", "test-winnable", "--json").rows
    assert (row["deals"], row["wins"]) == (2, 1)


@pytest.mark.parametrize("rule", [("--capacity", "free"), ("--auto-home", "aces-twos")])
def test_the_solver_fills_in_the_verdicts_that_do_not_carry_over_to_a_house_rule(cli, rule):
    words = ("greedy", "solver", *MINI, *rule, "--deals", "1-12", "--json")
    greedy, solver = cli("evaluate", *words).rows[:2]
    assert solver["wins"] and solver["lost"]
    assert (greedy["winnable"], greedy["undecided"]) == (solver["wins"], solver["unknown"])


def test_off_the_map_the_solver_says_which_deals_are_winnable(cli):
    options = ["--deals", "30001-30010", "--json"]
    greedy, solver = cli("evaluate", "greedy", "solver", *MINI, *options).rows
    assert greedy["winnable"] == solver["wins"] > 0
    assert greedy["undecided"] == solver["unknown"]


def test_a_win_on_a_deal_marked_lost_is_a_loud_error(cli, tmp_path, monkeypatch):
    won = first_win(cli, tmp_path)
    set_map(monkeypatch, {won: "lost"})
    outcome = cli("evaluate", "greedy", *MINI, "--deals", "1-30", "--json")
    assert (outcome.code, outcome.stdout) == (1, "")
    assert f"IMPOSSIBLE RESULT: greedy won deal {won}," in outcome.stderr


def test_a_proof_against_the_map_is_a_loud_error(cli, monkeypatch):
    lost = next(deal for deal in range(1, 50) if solve(Game(deal, "mini")).verdict == "lost")
    set_map(monkeypatch, {lost: "won"})
    outcome = cli("evaluate", "solver", *MINI, "--deals", lost, "--seconds", 60)
    assert outcome.code == 1
    assert "IMPOSSIBLE RESULT" in outcome.stderr


def test_an_untidy_deal_file_reads_like_a_clean_list(cli, tmp_path):
    (tmp_path / "deals.csv").write_bytes(b"\xef\xbb\xbfDeal\r\n#3\r\n\r\n#1\r\n#3\r\n")
    untidy = cli("evaluate", "greedy", *MINI, "--deals", tmp_path / "deals.csv", "--json")
    assert untimed(untidy.rows) == untimed(
        cli("evaluate", "greedy", *MINI, "--deals", "3,1", "--json").rows
    )
    assert "1 duplicate deal" in untidy.stderr


@pytest.mark.parametrize(("stop", "workers"), [(signal.SIGKILL, 2), (signal.SIGINT, 1)])
def test_a_stopped_job_resumes_to_the_same_results(cli, own_agents, stop, workers):
    job = ["evaluate", "greedy", "own:stopping", "--variant", "mini", "--deals", "1-200", "--json"]
    kept = ["--journal", "journal", "--games", "resumed"]
    command = [sys.executable, "-m", "agents.cli", *job, *kept, "--workers", str(workers)]
    with subprocess.Popen(
        command,
        stdout=subprocess.PIPE,
        preexec_fn=lambda: signal.signal(signal.SIGINT, signal.SIG_DFL),
    ) as process:
        (own_agents / "stop").write_text(f"{int(stop)} {process.pid}")
        printed, _ = process.communicate(timeout=300)
    journal = own_agents / "journal"
    before = journal.read_text().splitlines()
    assert 10 < len(before) < 1 + 2 * 13
    assert not (own_agents / "resumed").exists()
    if stop == signal.SIGINT:
        assert (process.returncode, json.loads(printed)["agent"]) == (130, "greedy")

    resumed = cli(*job, *kept, "--workers", 1)
    straight = cli(*job, "--games", "straight", "--workers", 1)
    assert untimed(resumed.rows) == untimed(straight.rows)
    assert games_in(own_agents / "resumed") == games_in(own_agents / "straight")
    tasks = [json.loads(line)["task"] for line in journal.read_text().splitlines()[1:]]
    assert sorted(tasks) == list(range(2 * 13))


@pytest.mark.parametrize(
    "change",
    [("--seed", 1), ("--deals", "1-6"), ("--capacity", "single"), ("--on-illegal", "forfeit"), ()],
)
def test_resuming_into_another_jobs_results_is_refused(cli, own_agents, change):
    job = ["evaluate", "own:first", *MINI, "--deals", "1-5", "--journal", "journal"]
    assert cli(*job).code == 0
    if not change:
        module = own_agents / "own.py"
        module.write_text(module.read_text().replace("moves[0]", "moves[-1]"))
        del sys.modules["own"]
    outcome = cli(*job, *change)
    assert outcome.code == 2
    assert "different job" in outcome.stderr


@pytest.mark.parametrize(("agent", "resumes"), [("greedy", True), ("solver", False)])
def test_a_journal_of_an_earlier_release_goes_on_unless_its_agent_changed(
    cli, tmp_path, agent, resumes
):
    job = ["evaluate", agent, *MINI, "--deals", "1-2", "--positions", 10**6, "--json"]
    fresh = cli(*job, "--journal", path := tmp_path / "journal").rows
    header, *lines = games_in(path)
    del header["job"][f"version of {agent}"]
    header = {"journal": 1, "job": header["job"] | {"release": "0.1.0"}}
    path.write_text("".join(json.dumps(line) + "\n" for line in [header, *lines]))
    outcome = cli(*job, "--journal", path)
    if resumes:
        assert outcome.rows == fresh  # the times too, so nothing was played again
    else:
        assert outcome.code == 2 and "version of solver = '0.1.0'" in outcome.stderr


@pytest.mark.parametrize(
    "damage",
    [
        {"home": [999] * 5},
        {"home": [1]},
        {"home": None},
        {"lost": [[1]]},
        {"lines": [1] * 5},
        {"seconds": "soon"},
    ],
)
def test_a_journal_line_that_no_task_could_have_written_is_named(cli, tmp_path, damage):
    job = ["evaluate", "greedy", *MINI, "--deals", "1-5", "--journal", path := tmp_path / "journal"]
    cli(*job)
    header, line = games_in(path)
    line["result"] |= damage
    path.write_text(f"{json.dumps(header)}\n{json.dumps(line)}\n")
    outcome = cli(*job)
    assert outcome.code == 2 and "Line 2 of" in outcome.stderr


def test_a_second_evaluation_may_not_write_the_same_games_file(cli, tmp_path):
    path = tmp_path / "games.jsonl"
    (link := tmp_path / "link").symlink_to(path)
    with games_file(path) as write:
        write(first := game_record(make_rules("mini"), 1, "first", 0, []))
        for name in (path, link):
            outcome = cli("evaluate", "greedy", *MINI, "--deals", 1, "--games", name)
            assert (outcome.code, outcome.stderr) == (
                2,
                f"Error: Another job is writing to {name}.\n",
            )
    assert games_in(path) == [first]
    assert cli("evaluate", "greedy", *MINI, "--deals", 1, "--games", path).code == 0


@pytest.mark.parametrize("option", ["--games", "--journal", "--report"])
def test_a_full_disk_names_the_file(cli, tmp_path, option, small_disk):
    job = ["evaluate", "greedy", *MINI, "--deals", "1-40"]
    cli(*job)  # so that no kernel is left to compile and store
    with small_disk(1000):
        outcome = cli(*job, option, tmp_path / "out")
    assert outcome.code == 1
    assert outcome.stderr.startswith(f"Error: {tmp_path / 'out'}")
    assert outcome.stderr.endswith(": File too large.\n") and outcome.stderr.count("\n") == 1


def test_memory_barely_grows_with_the_deals(monkeypatch):
    def peak(deals):
        contest = make_contest(["random"], f"1-{deals}", "ranks=2,columns=2,depth=1")
        tracemalloc.start()
        with Pool(1) as pool:
            play_contest(Evaluation(contest), pool, None, None, verbose=False)
        _, most = tracemalloc.get_traced_memory()
        tracemalloc.stop()
        return most

    monkeypatch.setattr("agents.evaluation.entrants.LARGEST_BATCH", 16)
    monkeypatch.setattr(results, "LINES_KEPT", 100)
    monkeypatch.setattr("agents.evaluation.job.LINES_KEPT", 100)
    peak(10)
    assert peak(3300) - peak(300) < 20 * 3000


@pytest.mark.parametrize(
    ("arguments", "message"),
    [
        (["gredy"], "did you mean 'greedy'"),
        (["runs/none"], "no run folder"),
        (["greedy", "--deals", "0"], "from 1 to"),
        (["greedy", "--deals", "test-winnable", "--variant", "ranks=7,columns=5"], "No map"),
        (["greedy", "--deals", "test-winnable", "--variant", "streets"], "covers all of test"),
        (["greedy", "--deals", "test-winnable", "--auto-home", "aces-twos"], "No map"),
        (["solver", "--seconds", "nan"], "seconds must be"),
        (["greedy", "--workers", "0"], "workers must be"),
        (["greedy", "--games", "."], "is a folder"),
        (["greedy", "--games", "a", "--journal", "./a"], "the same file"),
        (["greedy", "--report", "own.py"], "Cannot make the folder"),
        (["greedy", "--ray", "nowhere"], "HOST:PORT"),
        (["own:illegal", "--deals", "7"], "On deal 7, at move 1"),
    ],
)
def test_bad_input_gets_one_sentence_and_loses_nothing(cli, own_agents, arguments, message):
    cli("evaluate", "random", *MINI, "--deals", 1, "--games", "old")
    kept = (own_agents / "old").read_text()
    outcome = cli("evaluate", "--games", "old", *arguments)
    assert (outcome.code, outcome.stdout) == (2, "")
    assert message in outcome.stderr
    assert outcome.stderr.count("\n") == 1
    assert (own_agents / "old").read_text() == kept
    assert not (own_agents / "old.partial").exists()
