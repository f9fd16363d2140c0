"""Agents played on the same deals, and what their results allow one to say.

Users call `agents.evaluate`, which `agents.reports.compare` builds from these parts.

| module | holds |
|---|---|
| `contest` | who plays which deals, under which rules and under which name |
| `job` | the play itself, on a pool of workers, and the file of its games |
| `entrants` | the one interface through which players and the solver take part |
| `stored` | rows from the shipped baselines and from saved reports |
| `results` | each agent's games, and the figures drawn from them |
| `statistics` | intervals and tests |
| `deal_sets` | the deals that are played |
"""
