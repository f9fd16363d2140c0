"""Many training runs at once. Start with `train_seeds`.

`ablation` and `sweep` are behind `ft-gym ablate` and `ft-gym tune`, and `remote` takes a run to a
Ray node and back.
"""

from agents.experiments.seeds import train_seeds

__all__ = ["train_seeds"]
