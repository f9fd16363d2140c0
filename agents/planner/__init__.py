"""The planner: a search of one turn, whose plans and ratings are the same for play and for advice.

A *turn* is the moves between two draws. Start at `plans.make_plan`, which is the whole of one
decision. `lookahead` is the same search with the hand-written evaluator.

| module | holds |
|---|---|
| `budgets` | how much is searched, and what `planner@N` means |
| `turns` | the best-first search of a turn, for the position to aim at |
| `race` | the rating of such a position by the cards that could come, and the race of the best |
| `waiting` | which moves wait for the draw, and which cost nothing and are made at once |
| `progress` | the search for any way forward, once the stock is empty |
| `plans` | all of those in order: a plan, its chance of winning, and a turn that is played |
| `following`, `options` | the plan that a caller is following, and the other moves with ratings |
| `calibration` | from ratings to true chances |
| `self_play` | the games that its value network learns from |

All of it is kernels, so that the engine for JavaScript runs the same code.
"""
