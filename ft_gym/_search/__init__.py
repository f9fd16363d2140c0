"""Best-first search between two draws, and the judges of position that guide it."""
