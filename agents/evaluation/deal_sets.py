"""The sets of deals that agents are evaluated on."""

from ft_gym._errors import InputError
from ft_gym.formats.deal_files import load_deals
from ft_gym.rules.deals import DEAL_SETS
from ft_gym.rules.variants import Rules
from ft_gym.solver.maps import known_verdicts

WINNABLE_SET = "test-winnable"


def evaluation_deals(deals: str, rules: Rules) -> list[int]:
    """What `load_deals` reads, and `test-winnable`: the test deals that the map marks `won`."""
    if deals.strip().lower() != WINNABLE_SET:
        return load_deals(deals)
    verdicts = known_verdicts(rules)
    if winnable := [deal for deal in DEAL_SETS["test"] if verdicts.get(deal) == "won"]:
        return winnable
    raise InputError(
        f"No map of winnable deals covers {rules.variant.name} with capacity {rules.capacity} "
        f"and auto_home {rules.auto_home}; use --deals test and add the agent solver."
    )
