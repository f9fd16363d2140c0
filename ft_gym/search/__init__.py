"""The search between two draws, and the evaluators of positions that guide it. Start at `tree`.

The planner, `lookahead` and self-play use all of it. The solver's beam shares the tables and moves.

- `tables` has positions in a compact form.
- `macros` lists their macro moves.
- `tree` is the best-first search.
- `evaluator` gives a position its value, from the score in `heuristic` or a value network.
- `lines` turns macro moves into moves that are legal under a game's own house rules.
- `loops` takes the loops out of a line.

These are compiled kernels on raw states. They check nothing, and may change between releases.
"""
