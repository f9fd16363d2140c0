"""The shipped maps of verdicts, and the commands that build and check them."""

import gzip
import json
from dataclasses import replace

import pytest

from agents.solving import map_checking, maps
from agents.solving.maps import SHIPPED_FOLDER, known_verdicts, read_map, shipped_map, write_map
from ft_gym import InputError
from ft_gym.rules.deals import DEAL_SETS
from ft_gym.rules.variants import make_rules

BUILD = ("--deals", "1-20", "--variant", "mini", "--workers", 1)


@pytest.fixture
def built(cli, tmp_path):
    path = tmp_path / "mini.jsonl.gz"
    assert cli("map", "build", path, *BUILD).code == 0
    return path


def test_the_shipped_maps_cover_test_and_replay(cli):
    full, *others, mini, _ = cli("map", "verify", "--json").rows
    assert [row["deals"] for row in others] == [400] * 4
    assert (full["deals"], mini["deals"], mini["unknown"]) == (2000, 2000, 0)
    assert mini["winnable_interval"] == pytest.approx([0.7747, 0.8102], abs=1e-4)
    low, high = full["winnable_interval"]
    assert low < full["won"] / 2000 <= 1 - full["lost"] / 2000 < high
    assert sum(path.stat().st_size for path in SHIPPED_FOLDER.iterdir()) <= 2_000_000


def test_every_test_and_validation_deal_of_mini_has_a_verdict():
    verdicts = known_verdicts(make_rules("mini"))
    assert list(verdicts) == [*DEAL_SETS["test"], *DEAL_SETS["validation"]]
    assert set(verdicts.values()) == {"won", "lost"}


def test_a_shipped_map_of_other_rules_is_never_counted(monkeypatch):
    other = shipped_map("mini")
    monkeypatch.setattr(maps, "shipped_map", lambda name: other)
    monkeypatch.setattr(maps, "_shipped_maps_joined", maps._shipped_maps_joined.__wrapped__)
    with pytest.raises(InputError, match=r"mini.jsonl.gz is not a usable map. It is of mini"):
        known_verdicts(make_rules())


def test_the_shipped_maps_agree_with_the_reference(reference):
    mini, full = known_verdicts(make_rules("mini")), known_verdicts(make_rules())
    assert all(mini[row["deal"]] == row["verdict"] for row in reference("mini-verdicts.jsonl"))
    assert all(full[row["deal"]] != "lost" for row in reference("winnable.jsonl"))


def test_house_rules_keep_only_the_verdicts_that_still_hold():
    def kinds(*rules):
        return set(known_verdicts(make_rules(*rules)).values())

    assert kinds("mini", "single", "safe") == {"won", "lost"}
    assert kinds("mini", "free") == {"won"}
    assert kinds("mini", None, "aces-twos") == {"lost"}
    assert kinds("mini", "free", "aces-twos") == kinds("ranks=7,columns=5") == set()
    assert len(maps.stored_map(make_rules("mini", "single", "safe")).entries) == 4000
    assert maps.stored_map(make_rules("mini", "free")) is None
    assert maps.stored_map(make_rules("mini", None, "aces-twos")) is None


def test_josephine_and_forty_thieves_share_the_verdicts_that_carry_over():
    """Josephine is Forty Thieves with `free` capacity."""

    def mapped(name, verdict):
        return {e.deal for e in read_map(shipped_map(name)).entries if e.verdict == verdict}

    def known(name, verdict):
        return {deal for deal, said in known_verdicts(make_rules(name)).items() if said == verdict}

    assert not mapped("forty-thieves", "won") & mapped("josephine", "lost")
    assert mapped("forty-thieves", "lost") & mapped("josephine", "won")
    assert known("josephine", "won") == mapped("josephine", "won") | mapped("forty-thieves", "won")
    assert known("josephine", "lost") == mapped("josephine", "lost")
    assert known("forty-thieves", "won") == mapped("forty-thieves", "won")
    assert known("forty-thieves", "lost") == mapped("forty-thieves", "lost")
    assert maps.stored_map(make_rules("forty-thieves", "free")).rules == make_rules("josephine")


def test_a_build_repeats_byte_for_byte(cli, built, tmp_path):
    again = tmp_path / "again.jsonl.gz"
    cli("map", "build", again, *BUILD)
    assert again.read_bytes() == built.read_bytes()
    assert "every loss is proved" in cli("map", "verify", built, "--prove").stdout


def test_a_build_takes_over_earlier_verdicts(cli, built, tmp_path):
    later = tmp_path / "later.jsonl.gz"
    cli("map", "build", later, *BUILD, "--positions", 1, "--from", built)
    assert read_map(later).entries == read_map(built).entries


@pytest.mark.parametrize("names_it", [True, False])
def test_a_build_keeps_every_verdict_of_the_map_that_it_replaces(cli, built, names_it):
    before, source = read_map(built).entries, ("--from", built) * names_it
    cli("map", "build", built, *BUILD, "--deals", "19-22", "--positions", 1, *source)
    after = read_map(built).entries
    assert after[:20] == before and [entry.deal for entry in after[20:]] == [21, 22]


def test_a_build_refuses_a_map_that_it_could_not_keep(cli, built, tmp_path):
    def refusal(*words):
        before, outcome = built.read_bytes(), cli("map", "build", built, *BUILD, *words)
        assert outcome.code == 2 and built.read_bytes() == before
        return " ".join(outcome.stderr.split())

    found, other = read_map(built), tmp_path / "other.jsonl.gz"
    win = next(entry for entry in found.entries if entry.verdict == "won")
    assert "not mini with capacity free" in refusal("--capacity", "free")
    assert "at most 500,000 deals" in refusal("--deals", "1-500001")
    for entries, cause in [
        ([win._replace(verdict="lost")], f"a win for deal {win.deal}"),
        ([win._replace(moves="d")], "does not replay"),
        ([win, win], "a deal twice"),
    ]:
        write_map(other, replace(found, entries=entries))
        assert cause in refusal("--from", other)
    built.write_bytes(built.read_bytes()[:-9])
    assert built.name in refusal()


def test_a_sample_limits_the_slow_checks(cli, built, monkeypatch):
    proved = []
    monkeypatch.setattr(map_checking, "_proved_again", lambda _, e: proved.append(e) or "lost")
    assert cli("map", "verify", built, "--prove", "--sample", 3).code == 0
    assert [entry.verdict for entry in set(proved)] == ["lost"] * 3


def test_a_map_of_the_first_format_opens_and_is_built_on(cli, built, tmp_path):
    header, *rows = map(json.loads, gzip.decompress(built.read_bytes()).splitlines())
    first = [{"format": 1} | {key: header[key] for key in ("variant", "capacity", "positions")}]
    first += [{key: row[key] for key in ("deal", "verdict", "positions", "moves")} for row in rows]
    built.write_bytes(gzip.compress("\n".join(map(json.dumps, first)).encode()))
    later = tmp_path / "later.jsonl.gz"
    cli("map", "build", later, *BUILD, "--positions", 1, "--from", built)
    assert [entry._asdict() for entry in read_map(later).entries] == [
        row | {"method": "exhaustive" if row["verdict"] == "lost" else None} for row in rows
    ]


def test_a_loss_is_proved_again_by_the_method_that_the_map_names(cli, tmp_path):
    path, others = tmp_path / "map.jsonl.gz", ("beam", "exhaustive", "relaxed-search")
    options = [word for name in (*others, "steered-beam") for word in ("--without", name)]
    cli("map", "build", path, *BUILD, "--deals", "5-8", *options)
    assert {entry.method for entry in read_map(path).entries} == {"prover", None}
    assert "every loss is proved" in cli("map", "verify", path, "--prove").stdout


@pytest.mark.parametrize(
    ("change", "cause"),
    [
        ({"moves": "d d"}, "does not replay"),
        ({"verdict": "lost", "method": "exhaustive"}, "is marked lost"),
    ],
)
def test_a_false_verdict_is_caught(cli, built, change, cause):
    found = read_map(built)
    win = next(entry for entry in found.entries if entry.verdict == "won")
    write_map(built, replace(found, entries=(win._replace(**change),)))
    outcome = cli("map", "verify", built, "--prove")
    assert outcome.code == 1 and cause in outcome.stderr and str(win.deal) in outcome.stderr


@pytest.mark.parametrize(
    ("data", "cause"),
    [
        (b"plain text", "not a map"),
        (gzip.compress(b'{"format": 1}\n' * 50)[:-9], "damaged"),
        (gzip.compress(b'{"format": 3}\n'), "format 3"),
        (gzip.compress(b""), "header"),
    ],
    ids=["foreign", "truncated", "newer", "empty"],
)
def test_a_damaged_map_is_refused(cli, tmp_path, data, cause):
    (path := tmp_path / "bad.jsonl.gz").write_bytes(data)
    outcome = cli("map", "verify", path)
    assert outcome.code == 2 and cause in outcome.stderr
