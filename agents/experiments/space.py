"""What a sweep searches: config keys, each with a range or a list of values."""

import math
import re
from collections.abc import Sequence

from optuna.distributions import (
    BaseDistribution,
    CategoricalDistribution,
    FloatDistribution,
    IntDistribution,
)

from agents.runs.config import Config, checked_key, load_config
from agents.runs.values import flattened
from ft_gym._errors import InputError, quote

Space = dict[str, BaseDistribution]

_RANGE = re.compile(r"(log\s*:)?(.+?)\.\.(.+)", re.IGNORECASE)
# Searching these would tune the evaluator or the luck, and not the agent.
_FIXED = ("seed", "name", "validation", "compare", "env.variant")
_LEARNING_RATE_SPREAD = 5
_LONGEST_SEARCH = 2000


def _range(text: str, log: bool, ends: Sequence[str], whole: bool) -> BaseDistribution:
    try:
        low, high = map(float, ends)
    except ValueError:
        raise InputError(f"The ends of a range are numbers, unlike in {quote(text)}.") from None
    if not (low < high and math.isfinite(high - low)) or (log and low <= 0):
        raise InputError(f"The range in {quote(text)} must rise{' from above 0' * log}.")
    if not whole:
        return FloatDistribution(low, high, log=log)
    if not (low.is_integer() and high.is_integer()):
        raise InputError(f"The range in {quote(text)} must be of whole numbers.")
    return IntDistribution(int(low), int(high), log=log)


def _dimension(config: Config, text: str) -> tuple[str, BaseDistribution]:
    key, equals, values = (part.strip() for part in text.partition("="))
    if not (equals and values):
        raise InputError(
            f"A search is KEY=A,B,C or KEY=LOW..HIGH or KEY=log:LOW..HIGH, not {quote(text)}."
        )
    key = checked_key(config, key)
    if key in _FIXED or key.partition(".")[0] in _FIXED:
        raise InputError(f"{key} cannot be searched, as it changes how trials are judged.")
    if len(values) > _LONGEST_SEARCH:
        raise InputError(f"The search of {key} is longer than {_LONGEST_SEARCH:,} characters.")
    current = dict(flattened(config.relevant())).get(key)
    match = _RANGE.fullmatch(values)
    if match:
        distribution = _range(text, bool(match[1]), match.groups()[1:], type(current) is int)
        tried = [distribution.low, distribution.high]
    else:
        tried = list(dict.fromkeys(value.strip() for value in values.split(",")))
        distribution = CategoricalDistribution(tried)
    changed = [load_config(config, [f"{key}={value}"]) for value in tried]
    if len(tried) > 1 and len({one.to_toml() for one in changed}) == 1:
        raise InputError(f"{key} has no bearing on a {config.algorithm} run.")
    if match and type(current) is int and tried[1] - tried[0] > 1:
        load_config(config, [f"{key}={tried[0] + 1}"])  # some must be multiples
    return key, distribution


def parse_space(config: Config, searches: Sequence[str]) -> Space:
    """Check each search against the config. With none, search around its learning rate."""
    if not searches:
        key, spread = f"{config.learner.section}.learning_rate", _LEARNING_RATE_SPREAD
        if not isinstance(rate := dict(flattened(config.relevant())).get(key), float):
            raise InputError(
                f"{config.algorithm} has no {key}, so say what to search with --search."
            )
        searches = [f"{key}=log:{rate / spread:g}..{rate * spread:g}"]
    space = dict(_dimension(config, text) for text in searches)
    if len(space) < len(searches):
        raise InputError("A key is searched twice.")
    return space
