"""The files that users hand in: positions, played games and sets of deals.

Start with `files`, which loads all three. `layouts` and `solvitaire` translate two of the position
formats into the JSON object that `ft_gym.rules.positions` checks. docs/formats.md specifies them.
"""
