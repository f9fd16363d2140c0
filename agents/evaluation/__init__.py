"""Agents played on the same deals, and what their results allow one to say.

Users call `agents.evaluate`, which `agents.reports.compare` builds from these parts.

| module | holds |
|---|---|
| `contest`, `rows` | who plays which deals, under which rules and under which name |
| `job` | the play itself, on a pool of workers |
| `entrants`, `solver_entrant` | the one interface through which players and the solver take part |
| `stored` | rows from the shipped baselines and from saved reports |
| `results` | each agent's games, and the figures drawn from them |
| `statistics` | intervals and tests |
| `deal_sets`, `games_file` | the deals that are read, and the games that are written |
"""
