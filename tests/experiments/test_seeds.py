import csv
import json
import shutil
import statistics

import pytest

from agents.experiments.remote import TrainingTask
from agents.experiments.seeds import parse_seeds, sharing_cores, train_seeds, training_pool
from agents.reports.compare import compare_runs
from agents.runs import load_config
from agents.runs.folder import BEST, Run
from agents.training import train
from ft_gym import InputError

QUICK = ("--deals", "1-20", "--workers", 1)


@pytest.fixture(scope="module")
def seeds(tiny, tmp_path_factory):
    runs = tmp_path_factory.mktemp("runs")
    return [run.folder for run in train_seeds(tiny, [1, 2, 3], runs=runs, workers=2)]


def test_seeds_are_ranges_and_lists():
    assert parse_seeds("1-3, 0,2") == [1, 2, 3, 0]


@pytest.mark.parametrize("text", ["", "3-1", "a", "1-", "-1", "1-4000000000"])
def test_other_seeds_are_refused(text):
    with pytest.raises(InputError):
        parse_seeds(text)


@pytest.mark.parametrize(
    ("settings", "cpus", "gpus"),
    [
        ({}, 1, 0),
        ({"threads": 4}, 4, 0),
        ({"network.class": "mine:Net"}, 1, "auto"),
        ({"network.class": "mine:Net", "device": "cpu"}, 1, 0),
        ({"device": "cuda:1"}, 1, 1),
    ],
)
def test_a_run_on_ray_reserves_what_it_would_use(monkeypatch, settings, cpus, gpus):
    monkeypatch.setattr("agents.experiments.seeds.Pool", lambda *_, **needs: needs)
    config = load_config("ppo", settings)
    assert training_pool(config, 3, None, "cluster") == {"cpus": cpus, "gpus": gpus}
    assert TrainingTask.of(config).config.device == config.device.removesuffix(":1")


@pytest.mark.parametrize(
    ("settings", "count", "workers", "expected"),
    [
        ({}, 1, None, (1, 8)),
        ({}, 5, None, (5, 2)),
        ({}, 50, None, (12, 1)),
        ({}, 50, 3, (3, 4)),
        ({"threads": 5}, 50, None, (2, 5)),
    ],
)
def test_runs_at_once_share_twelve_cores(monkeypatch, settings, count, workers, expected):
    for module in ("experiments.seeds", "runs.config"):
        monkeypatch.setattr(f"agents.{module}.cores", lambda: 12)
    config = load_config({"algorithm": "dqn"}, settings)
    with training_pool(config, count, workers, None) as pool:
        assert (pool.size, sharing_cores(config, pool).threads) == expected


def test_a_seed_on_a_worker_is_the_run_that_it_would_be_alone(seeds, tiny, tmp_path):
    assert [folder.name for folder in seeds] == ["tiny-seed1", "tiny-seed2", "tiny-seed3"]
    alone = train(tiny, ["seed=2"], runs=tmp_path).folder
    weights = [(folder / BEST).read_bytes() for folder in seeds]
    assert weights[1] == (alone / BEST).read_bytes()
    assert len(set(weights)) == 3


def test_a_report_groups_seeds_and_counts_a_repeated_one_once(cli, seeds, tiny, tmp_path):
    again = shutil.copytree(seeds[0], tmp_path / "again")
    other = train(tiny, ["ppo.ent_coef=0.5"], runs=tmp_path).folder
    cut = train(tiny, runs=tmp_path, callback=lambda step, metrics: step < 512).folder
    runs = [*seeds, again, other, cut]
    rows = cli("report", *runs, *QUICK, "--out", tmp_path / "out", "--json").rows
    assert [row["agent"] for row in rows[:7]] == [*map(str, runs), "lookahead"]
    group, *others = rows[7:]
    assert (group["config"], group["seeds"]) == ("tiny", [1, 2, 3])
    assert group["win_rate"] == pytest.approx(statistics.mean(row["win_rate"] for row in rows[:3]))
    assert [(row["config"], row["interval"]) for row in others] == [
        ("tiny ppo.ent_coef=0.5", None),
        ("tiny stopped_at=512", None),
    ]
    page = (tmp_path / "out/report.html").read_text(encoding="utf-8")
    assert "Learning curves" in page
    assert "over their seeds" in page
    with (tmp_path / "out/curves.csv").open() as file:
        points = [row for row in csv.DictReader(file) if row["agent"] == str(seeds[1])]
    assert [int(row["steps"]) for row in points] == [0, 512, 1024, 1536]
    assert {(row["method"], row["seed"]) for row in points} == {("tiny", "2")}
    assert ">tiny (3 seeds)<" in (tmp_path / "out/curves.svg").read_text(encoding="utf-8")
    assert (tmp_path / "out/curves.pdf").read_bytes().startswith(b"%PDF")
    assert r"tiny ppo.ent\_coef=0.5 & 1 &" in (tmp_path / "out/summary.tex").read_text()
    assert cli("report", seeds[0], *QUICK, "--out", tmp_path / "out").code == 0


def test_the_end_of_a_run_compares_it_and_reports_into_its_folder(seeds, capsys):
    runs = [Run.open(folder) for folder in seeds[:2]]
    wanted = {"compare.agents": ["greedy"], "compare.deals": "1-20", "compare.solver_deals": 5}
    runs[0].config = load_config(runs[0].config, wanted)
    compare_runs(runs, 1, verbose=True, as_json=True)
    rows = [json.loads(line) for line in capsys.readouterr().out.splitlines()]
    assert [(row["agent"], row["deals"]) for row in rows[1:5]] == [
        (str(seeds[1]), 20),
        ("greedy", 20),
        ("lookahead", 20),
        ("solver", 5),
    ]
    for folder in seeds[:2]:
        assert len((folder / "report/deals.csv").read_text().splitlines()) == 1 + 4 * 20 + 5


def test_a_run_is_evaluated_under_its_own_rules_unless_told(cli, tiny, tmp_path):
    run = train(tiny, ["env.capacity=free"], runs=tmp_path).folder
    (row,) = cli("evaluate", run, *QUICK, "--json").rows
    assert (row["variant"], row["capacity"]) == ("mini", "free")
    assert row["transfer"] is None
    told = cli("evaluate", run, "--deals", 1, "--workers", 1, "--variant", "streets").stdout
    assert "(transfer)" in told and "learned mini with capacity free" in told


def test_an_ablation_has_a_row_for_each_change_and_resumes(cli, tiny, tmp_path):
    change = "ppo.n_epochs=2 env.mask=legal"
    job = ["ablate", tiny, "--change", change, "--seeds", "1-2", "--out", tmp_path, "--workers", 1]
    rows = cli(*job, "--json").rows
    assert [row["config"] for row in rows if "config" in row] == [
        "tiny",
        "tiny+ppo.n_epochs=2+env.mask=legal",
    ]
    assert (tmp_path / "tiny+ppo.n_epochs=2+env.mask=legal-seed2").is_dir()
    shutil.rmtree(tmp_path / "tiny-seed2")
    resumed = cli(*job, "--json")
    assert (resumed.stderr.count("Trained"), resumed.stderr.count("Reused")) == (1, 3)
    assert [row["wins"] for row in resumed.rows] == [row["wins"] for row in rows]
    assert cli(*job, "--seeds", 1, "--steps", 256).stderr.count("Trained") == 2


@pytest.mark.parametrize(
    ("change", "message"),
    [
        ("ppo.num_envs=16", "changes nothing"),
        ("dqn.num_envs=8", "changes nothing"),
        ("ppo.gams=8", "did you mean"),
        ("seed=4", "--seeds"),
        ("env.deals=20020-30000", "in both env.deals and validation.deals"),
        ("env.deals=20001-20020 validation.deals=30001", "judged on the same deals"),
        ("env.variant=streets", "another game"),
    ],
)
def test_a_senseless_change_is_refused_before_any_training(cli, tiny, tmp_path, change, message):
    outcome = cli("ablate", tiny, "--change", change, "--out", tmp_path / "out")
    assert outcome.code == 2
    assert message in outcome.stderr
    assert not (tmp_path / "out").exists()
