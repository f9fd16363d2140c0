"""The built-in networks' forward and backward passes, compiled for the CPU.

They compute what `Trunk.embed` and `MoveNetwork.score_moves` compute in plain torch, many times
faster, and the tests hold the two together. Nobody needs to read them to understand the networks.

- `trunk` is the first layer.
- `moves` is the rest of the move network, for the allowed moves only. `move_list` lists those
  moves, and `packing` lays the weights out for it.
- `threads` shares a batch among threads.

A gradient is named for what it is the gradient of: `of_piles`, `of_logits`. Each pass is a few
large calls of kernels, because the Python between many small ones would cost as much as they do.
"""
