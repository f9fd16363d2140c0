"""The solver, which sees the stock: a beam finds wins and an exhaustive search proves losses."""
