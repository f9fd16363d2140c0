"""The exact solver, which sees the stock. Start at `solve`, or at `review` for a played game.

Beams find wins (`beam`, `beams`). A depth-first search of every position (`exhaustive`) decides
small games. Full deals are proved lost in the easier game of `relaxed`, whose wins in turn steer
the beam (`steering`). `portfolio` runs these methods in the shares that `schedule` gives them, and
`maps` stores their verdicts.
"""
