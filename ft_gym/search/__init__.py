"""Best-first search between two draws, and the evaluators of positions that guide it.

The planner, `lookahead` and the solver's search for a win all use it. Start at `tree`.

- `tree` is the search.
- `evaluator` gives a position its value, from the hand-written score or a value network.
- `heuristic` is the hand-written score.
- `move_ordering` decides which move the search tries next.
- `lines` turns the search's moves into moves that are legal under a game's own house rules.

These are compiled kernels on raw states. They check nothing, and may change between releases.
"""
