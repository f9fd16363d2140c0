"""The rules of the game, as Numba kernels on one flat array for each position.

Start with `state`, which lays out that array, and `moves`, which says what is legal and what a move
does. `variants`, `deals`, `notation` and `positions` check what users write. Kernels check nothing
themselves: `ft_gym.Game` and `ft_gym.functional` are the checked ways in. Where a kernel has
something to say, it writes `facts`, which `wording` puts into sentences.
"""
