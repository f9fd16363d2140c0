"""The sets of deals that agents are evaluated on."""

import os
from collections.abc import Iterable

from agents.identity import rules_in_words
from agents.solving.maps import known_verdicts, wins_are_mapped
from ft_gym._errors import InputError
from ft_gym.formats.deal_files import Note, load_deals
from ft_gym.rules.deals import DEAL_SETS, parse_deals
from ft_gym.rules.variants import Rules

WINNABLE_SET = "test-winnable"

Deals = str | os.PathLike[str] | int | Iterable[int | str]


def evaluation_deals(deals: Deals, rules: Rules, note: Note | None = None) -> list[int]:
    """The numbers of some deals, each once.

    Args:
        deals: A set's name, ranges such as `1-100,250`, a file, or numbers. The set
            `test-winnable` is the test deals that the map for `rules` marks `won`.
        rules: The rules of the evaluation.
        note: Gets any remark on what was left out. By default that goes to standard error.
    """
    if not isinstance(deals, str | os.PathLike):
        return list(dict.fromkeys(parse_deals(deals)))
    if not isinstance(deals, str) or deals.strip().lower() != WINNABLE_SET:
        return load_deals(deals, note) if note else load_deals(deals)
    if wins_are_mapped(test := DEAL_SETS["test"], rules):
        verdicts = known_verdicts(rules)
        return [deal for deal in test if verdicts.get(deal) == "won"]
    raise InputError(
        f"No map of winnable deals covers all of test on {rules_in_words(rules)} and auto_home "
        f"{rules.auto_home}; use --deals test and add the agent solver."
    )
