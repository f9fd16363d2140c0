"""The compiled layers that the networks share. They run without torch, inside a search too.

- `embedding` is the first layer, from the tokens of `features` to a vector for each pile.
- `linear` is a fully connected layer that skips the inputs that a ReLU has set to zero.
- `simd` has the vector instructions that both are written in.

To read the networks as plain torch, start at `agents.networks.MoveNetwork`.
"""
