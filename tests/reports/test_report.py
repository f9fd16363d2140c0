import csv
import json
import re
import shutil
from xml.etree import ElementTree

import pytest
from scipy import stats

import agents
from agents.players.registry import AgentSpec
from agents.reports import charts
from agents.reports.files import write_report
from agents.reports.tables import label
from agents.reports.terminal import print_report
from agents.runs.folder import SHIPPED, Run
from ft_gym import Game

MARKUP = '</script><img src=x onerror="window.hacked=1">[bold]$x^$|'
FORMULA = '=HYPERLINK("x"),é\x1b\udcff'


@pytest.fixture(scope="module")
def report():
    entrants = {
        MARKUP: "lookahead",
        FORMULA: AgentSpec("greedy", "greedy", teacher="planner"),
        "random": "random",
        "solver": "solver",
    }
    return agents.evaluate(entrants, "1-40", variant="mini", solver_deals=10)._report


@pytest.fixture(scope="module")
def folder(report, tmp_path_factory):
    return write_report(report, tmp_path_factory.mktemp("report")).parent


def rows_of(path):
    with path.open(encoding="utf-8", newline="") as file:
        return list(csv.DictReader(file))


def test_the_paired_figures_follow_from_the_results_for_each_deal(folder):
    document = json.loads((folder / "report.json").read_text())
    wins = {agent: [cards == 48 for cards in home] for agent, home in document["home"].items()}
    assert len(document["pairs"]) == 6
    for pair in document["pairs"]:
        shared = list(zip(wins[pair["first"]], wins[pair["second"]], strict=False))
        first, second = shared.count((True, False)), shared.count((False, True))
        assert pair["deals"] == len(shared) == (10 if pair["first"] == "solver" else 40)
        assert (pair["only_first"], pair["only_second"]) == (first, second)
        assert pair["difference"] == pytest.approx((first - second) / len(shared))
        exact = stats.binomtest(first, first + second).pvalue if first + second else 1
        assert pair["p_holm"] >= pair["p_value"] == pytest.approx(exact)


def test_the_csv_files_agree_and_keep_names_as_text(folder):
    deals, summary = rows_of(folder / "deals.csv"), rows_of(folder / "summary.csv")
    for row in summary:
        played = [int(deal["won"]) for deal in deals if deal["agent"] == row["agent"]]
        assert (len(played), sum(played)) == (int(row["deals"]), int(row["wins"]))
    names = {"random", "solver", MARKUP, '\'=HYPERLINK("x"),é\\x1b\\udcff'}
    assert {row["agent"] for row in summary} == names
    assert {row["second"] for row in rows_of(folder / "pairs.csv")} < names


def test_the_agent_called_taught_is_not_marked_twice():
    names = [label({"agent": name, "teacher": "planner"}) for name in ("taught", "runs/taught")]
    assert names == ["taught", "runs/taught (taught)"]


def test_names_stay_text_in_the_terminal_the_chart_and_markdown(report, folder, capsys):
    print_report(report, as_json=False)
    printed = capsys.readouterr().out
    assert MARKUP in printed
    assert "\\x1b\\udcff (taught)" in printed
    chart = ElementTree.parse(folder / "win-rates.svg").getroot()
    assert any(text.endswith(MARKUP[-30:]) for text in chart.itertext())
    table = [line for line in (folder / "summary.md").read_text("utf-8").split("\n") if "|" in line]
    assert len({len(re.findall(r"(?<!\\)\|", line)) for line in table}) == 1


def test_the_page_explains_its_terms_and_names_a_curve_as_its_agent(folder, tmp_path):
    page = " ".join((folder / "report.html").read_text(encoding="utf-8").split())
    for explanation in ("Home: the mean number of cards", "Won alone: the deals", "3-7x2</code>"):
        assert explanation in page
    results = agents.evaluate({"my planner": "planner"}, 1, variant="mini")
    assert results.configs[0].config == Run.open(SHIPPED / "planner-mini").config.name
    assert ">my planner<" in charts.learning_curves(results._report.groups)[0]


def test_names_stay_text_in_latex(folder):
    rows = [line for line in (folder / "summary.tex").read_text("utf-8").split("\n") if "&" in line]
    assert len({len(re.findall(r"(?<!\\)&", line)) for line in rows}) == 1
    assert not any(re.search(r"(?<!\\)[%$^<|]|\\x1b", line) for line in rows)


def test_a_methods_curve_is_the_mean_of_its_seeds_with_students_band():
    curves = [[(0, 0.1), (10, 0.3)], [(0, 0.2), (5, 0.4), (20, 0.7)], [(0, 0.3), (10, 0.4)]]
    rows = [[{"steps": x, "win_rate": y} for x, y in curve] for curve in curves]
    steps, mean, (low, high) = charts.over_seeds(rows, "steps")
    assert steps.tolist() == [0, 5, 10] and mean == pytest.approx([0.2, 0.95 / 3, 0.4])
    expected = stats.t.interval(0.95, 2, 0.4, stats.sem([0.3, 0.5, 0.4]))
    assert (low[-1], high[-1]) == pytest.approx(expected)


def test_a_new_report_leaves_no_stale_file(folder, tmp_path):
    again = shutil.copytree(folder, tmp_path / "again")
    agents.evaluate("solver", 1, variant="mini", report=again)
    assert not (again / "pairs.csv").exists()
    assert "Paired" not in (again / "report.html").read_text(encoding="utf-8")


def test_the_page_stands_alone_and_its_replays_show_the_real_games(report, folder, browser):
    page, requests, errors = browser.new_page(), [], []
    page.on("request", lambda request: requests.append(request.url))
    page.on("pageerror", lambda error: errors.append(error))
    page.goto((folder / "report.html").as_uri())
    assert page.locator("img").count() == 0
    assert MARKUP in page.locator("td.name").all_text_contents()

    choices = page.locator("#deal option").all_text_contents()
    choice = next(text for text in choices if f": {MARKUP} won" in text)
    page.select_option("#deal", label=choice)
    winner, deal = page.locator(".game").first, int(choice.partition(":")[0])
    winner.locator("input").fill("29")
    winner.locator(".next").click()
    game = Game(deal, "mini")
    game.play_line(report.evaluation.finished[0].lines[deal - 1].split()[:30])
    shown = [
        column.locator(".card:not(.slot)").all_text_contents()
        for column in winner.locator(".column").all()
    ]
    letters = str.maketrans("♣♠♥♦", "CSHD")
    columns = [[card.translate(letters) for card in column] for column in shown]
    assert columns == game.position()["columns"]

    page.locator("#drawn").fill("12")
    assert page.locator(".stock").all_text_contents() == ["stock 20"] * 2
    assert (len(requests), errors) == (1, [])
