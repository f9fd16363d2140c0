"""What weights have learned from goes wherever they do, and never passes as held out."""

import shutil

import pytest

import agents
from agents.runs import read_weights
from agents.runs.held_out import experience_of, seen_deals, seen_starts
from agents.runs.weights import Weights, pack_weights
from ft_gym import Game, InputError
from ft_gym.formats.starts import load_starts
from ft_gym.rules.variants import make_rules
from tests.tiny import midgame, tiny_config

LEARNED = "50001-50010"
JUDGED_ON_THEM = {"validation.deals": "50010-50012"}


def train(folder, algorithm="ppo", **values):
    brief = {"steps": 1, "validation.times": 1}
    return agents.train(tiny_config(algorithm), brief | values, runs=folder)


def disguised(deal, draws=3, variant="mini", stock=True):
    """A position of a deal, with no number and its columns in another order."""
    position = midgame(deal, draws, variant).position(stock=stock)
    position.pop("deal", None)
    return position | {"columns": position["columns"][::-1]}


@pytest.fixture(scope="module")
def first(tmp_path_factory):
    return train(tmp_path_factory.mktemp("runs"), **{"env.deals": LEARNED})


@pytest.mark.parametrize("way", ["init", "teacher", "games"])
def test_it_travels_through_two_generations_and_a_bare_file(first, tmp_path, way):
    if way == "init":
        child = train(tmp_path, init=first)
    else:
        agents.evaluate("greedy", LEARNED, variant="mini", games=tmp_path / "games.jsonl")
        teacher = first if way == "teacher" else tmp_path / "games.jsonl"
        child = train(tmp_path, "distil", **{"distil.teacher": teacher})
    alone = shutil.copy(child.best_weights(), tmp_path)
    with pytest.raises(InputError, match=r"Deal 50010 is in both what .* learned from and valid"):
        train(tmp_path, init=alone, **JUDGED_ON_THEM)
    results = agents.evaluate([train(tmp_path, init=alone), "greedy"], "50008-50020")
    assert [row.learned_from for row in results] == [3, 0]
    assert "(not held out)" in str(results)


def test_an_agent_of_ones_own_has_learned_what_the_run_inside_it_has(first):
    class Wrapped:
        def __init__(self):
            self.act_batch = agents.load(first).act_batch

    assert agents.evaluate(Wrapped, "50008-50020", variant="mini")[0].learned_from == 3


def test_a_saved_report_keeps_the_mark_deal_by_deal(first, tmp_path):
    agents.evaluate(first, "50008-50020", report=tmp_path)
    for deals, count in (("50009-50020", 2), ("50011-50020", 0)):
        assert agents.evaluate(tmp_path / "report.json", deals)[0].learned_from == count


def test_weights_that_kept_no_record_get_it_from_the_configs_before_them(first, tmp_path):
    child = train(tmp_path, init=first)
    label, arrays = read_weights(child.best_weights())
    old = Weights(label.model_copy(update={"learned_from": None}), arrays)
    child.best_weights().write_bytes(pack_weights(old))
    assert agents.evaluate(child, "50008-50020")[0].learned_from == 3


def test_starts_of_a_learned_deal_are_known_in_any_order_of_their_columns(first):
    starts = [disguised(deal) for deal in (50001, 50002, 60001)]
    assert agents.evaluate(first, starts=starts)[0].learned_from == 2


@pytest.mark.parametrize(("variant", "stock"), [("mini", True), ("forty-thieves", False)])
def test_learned_starts_give_away_their_deals_and_their_later_positions(variant, stock):
    rules, deals = make_rules(variant), range(50_001, 50_021)

    def starts(numbers, draws):
        return load_starts([disguised(deal, draws, variant, stock) for deal in numbers], rules)

    learned = experience_of(starts(deals, 2))
    assert list(seen_deals(learned, range(49_000, 51_000), rules.variant)) == list(deals)
    assert seen_starts(learned, starts(range(50_011, 50_100), 5), rules.variant) == [*range(1, 11)]


def test_an_ending_is_known_by_its_cards_alone():
    home = ["6C", "6C", "6S", "6S", "6D", "6D", "4H", "4H"]
    endings = [
        {"variant": "mini", "columns": columns, "foundations": home}
        for columns in (
            [["5H", "6H"], ["6H", "5H"], [], []],
            [[], ["6H", "5H"], [], ["5H", "6H"]],
            [["6H", "5H"], ["6H", "5H"], [], []],
        )
    ]
    rules = make_rules("mini")
    learned = experience_of(load_starts(endings[:1], rules))
    assert seen_starts(learned, load_starts(endings[1:], rules), rules.variant) == [1]


def test_a_test_deal_with_its_columns_in_another_order_is_refused():
    position = Game(7).position(stock=False)
    position["columns"].reverse()
    with pytest.raises(InputError, match=r"Number 1 in env\.starts is from deal 7"):
        agents.train("ppo", {"env.starts": [position]})
