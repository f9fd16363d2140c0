"""The routes that the server and the engine for JavaScript both answer.

Each has one request in `requests`, one answer in `answers` and one entry kernel, which writes that
answer as facts. `routes.Api` calls those kernels from Python, and `web/engine/` from JavaScript.

| routes | entry kernels |
|---|---|
| `deal`, `daily`, `moves` | `positions` |
| `hint`, `chances` | `agents.hints.answering`, which `agents.hint` and `chances` call too |
| `grade`, `winnable` | `grading` |
| `solve`, `review` | `solving` in the engine; Python has the whole solver |
"""
