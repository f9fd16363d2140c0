"""Everything that chooses moves, and the loop that has it play deals.

Start with `load`, which turns any agent's name into an `Agent`. To write an agent of your own,
read `Turn`.

| module | holds |
|---|---|
| `agent` | `load` and `Agent` |
| `turns`, `custom` | what a user's own agent is shown, and how it is called |
| `registry` | the built-in agents, and the way from a name to a player |
| `protocol`, `playing` | the `Player` protocol, and the loop that checks every move |
| `simple`, `searching`, `network`, `solving` | the players themselves |
"""
