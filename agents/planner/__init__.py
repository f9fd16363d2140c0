"""The planner: a search of one turn, whose plans and ratings are the same for play and for advice.

A *turn* is the moves between two draws. Start at `plans.make_plan`, which is the whole of one
decision, on the search of `ft_gym.search`. `lookahead` is the same search with the hand-written
evaluator.

| module | holds |
|---|---|
| `budgets` | how much is searched, and what `planner@N` means |
| `waiting` | which moves can wait for the draw |
| `replies`, `race` | the look past the draw, and the race of the best positions by it |
| `coaching` | which moves are worth waiting with |
| `endings`, `progress` | the search for a win once nothing is hidden, and for any way forward |
| `plans` | all of those in order: a plan, and a turn that is played |
| `chances`, `calibration` | a plan's chance of winning, and what makes it true |
| `following`, `options` | the plan that a caller is following, and the other moves with ratings |
| `candidates` | the best positions of a turn, for a user's own value |
| `self_play` | the games that its value network learns from |

All of it is kernels, so that the engine for JavaScript runs the same code.
"""
