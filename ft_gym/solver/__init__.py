"""The exact solver, which sees the stock. Start at `solve`, or at `review` for a played game.

`beams` of `macros` find wins, and a depth-first search of every position (`exhaustive`) decides
small games. Full deals are proved lost in the easier game of `relaxed`, whose wins in turn steer
the beams. `portfolio` runs these methods in the shares that `schedule` gives them.
"""
