"""The relaxed game: an easier game than the real one, so that its loss proves the real loss.

Exhaustive search drowns in the ways to rearrange runs. The relaxed game drops them, and keeps only
the order in which the cards first move. `game` has its rules and the argument, `search` decides
easy cases directly, `formula` writes it for a SAT solver, and `prover` runs that solver.
`room` has further demands, for relaxed wins that can be played out.
"""
