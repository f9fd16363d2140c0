"""The game as a Markov decision process, in Numba kernels.

`actions` numbers the moves, `masks` says which are offered, and `transitions` plays one.
`observations` (with `features` and `places`) and `rewards` hold what the agent is given back.
The environments, `ft_gym.Game` and `ft_gym.functional` check their input and then call these.
"""
