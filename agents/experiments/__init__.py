"""Many training runs at once: seeds, ablations and sweeps."""
