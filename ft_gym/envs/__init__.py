"""The Gymnasium environments.

Start with `single`, whose docstring lists every argument, and `vector`. Both, and `ft_gym.sb3`, are
thin layers over one engine: `batch` checks what users pass and holds the games in arrays, and
`stepping` has the kernels that deal and step them.
"""
