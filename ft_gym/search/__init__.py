"""Best-first search between two draws, and the evaluators of position that guide it."""
