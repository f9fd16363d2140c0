"""Facts in a language with cases and three plurals, in Python and in JavaScript."""

import json
import subprocess
from pathlib import Path

import pytest

from agents.hints import TEMPLATES, word
from ft_gym import Game, IllegalMoveError, InputError

MODULE = Path(__file__).parents[2] / "agents" / "web" / "page" / "basics" / "wording.js"
RANKS = {"7": ("siódemka", "siódemkę"), "9": ("dziewiątka", "dziewiątkę")}
SUITS = {"D": "karo", "S": "pik"}


def plural(count):
    few = count % 10 in (2, 3, 4) and count % 100 not in (12, 13, 14)
    return "kartę" if count == 1 else "karty" if few else "kart"


POLISH = {
    "7D": "siódemka karo",
    "illegal": "{why:part}.",
    "not_in_suit": lambda fact: (
        f"{{card:card}} nie pasuje na {RANKS[fact['base'][0]][1]} {SUITS[fact['base'][1]]}"
    ),
    "took": lambda fact: f"weź {{count}} {plural(fact['count'])} z kolumny {{source:column}}.",
}
IN_JAVASCRIPT = """
const [RANKS, SUITS, TEMPLATES, facts] = JSON.parse(process.argv[2]);
const { Wording } = await import(process.argv[1]);
const noun = { one: "kartę", few: "karty", many: "kart" };
const polish = {
  "7D": "siódemka karo",
  not_in_suit: ({ base }) => `{card:card} nie pasuje na ${RANKS[base[0]][1]} ${SUITS[base[1]]}`,
  took: ({ count }) =>
    `weź {count} ${noun[new Intl.PluralRules("pl").select(count)]} z kolumny {source:column}.`,
  wrong: "{cuont}",
};
const wording = new Wording({ ...TEMPLATES, ...polish }, 1);
console.log(wording.sentences(facts));
try { wording.fill({ code: "wrong", count: 1 }); } catch (error) { console.log(error.message); }
"""
SENTENCES = (
    "Siódemka karo nie pasuje na dziewiątkę pik. Weź 1 kartę z kolumny 1. "
    "Weź 3 karty z kolumny 1. Weź 5 kart z kolumny 1. Weź 12 kart z kolumny 1. "
    "Weź 22 karty z kolumny 1."
)
LACKING = "The template of 'wrong' has the field 'cuont', but such a fact has only code, count."


@pytest.fixture
def facts():
    with pytest.raises(IllegalMoveError) as caught:
        Game(1).play("0-1")
    refusal = caught.value.fact | {"code": "illegal"}
    return [refusal, *({"code": "took", "count": n, "source": 0} for n in (1, 3, 5, 12, 22))]


def test_a_template_may_be_a_function_in_python(facts):
    assert word(facts, POLISH, first_column=1) == SENTENCES
    with pytest.raises(InputError) as caught:
        word([{"code": "wrong", "count": 1}], {"wrong": "{cuont}"})
    assert str(caught.value) == LACKING


def test_a_template_may_be_a_function_in_javascript(facts):
    given = json.dumps([RANKS, SUITS, TEMPLATES | {"illegal": "{why:part}."}, facts])
    command = ["node", "--input-type=module", "--eval", IN_JAVASCRIPT, MODULE.as_uri(), given]
    assert subprocess.check_output(command, encoding="utf-8").splitlines() == [SENTENCES, LACKING]


def test_an_error_can_be_put_into_the_callers_words():
    with pytest.raises(IllegalMoveError, match="cards of column 0 are not a run") as caught:
        Game(1).play("0-1x2")
    assert "cards of column 1 are not a run" in word([caught.value.fact], first_column=1)
