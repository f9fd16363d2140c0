"""The files that users hand in: positions, played games and sets of deals.

Start with `files` and `deal_files`. `layouts` and `solvitaire` translate two of the position
formats into the JSON object that `ft_gym.rules.positions` checks. docs/formats.md specifies them.
"""
