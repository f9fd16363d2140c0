"""The built-in networks' forward and backward passes, compiled for the CPU.

They compute what the plain torch code in `trunk.py` and `move_network.py` computes, many times
faster, and the tests hold the two together. Nobody needs to read them to understand the networks.

- `trunk` is the first layer.
- `moves` is the rest of the move network, for the allowed moves only.
- `move_list` lists those moves, and `layers` has the fully connected layers that score them.
- `chunks` cuts a batch into pieces that fit the processor's cache, and shares them among threads.
"""
