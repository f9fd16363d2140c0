"""The shipped map of which deals can be won."""

from ft_gym._game.variants import Rules


def known_verdicts(rules: Rules) -> dict[int, str]:
    """The verdict of each mapped deal under `rules`; empty if no map applies."""
    return {}
