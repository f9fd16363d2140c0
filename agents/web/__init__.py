"""The engine for JavaScript, and the page as a static site that runs on it.

The engine is the project's own kernels, compiled to WebAssembly. Its JavaScript, in `engine/`, only
passes arrays to them and fills templates with what they say.

| module | holds |
|---|---|
| `exporting` | `export_js` and `export_page`, which write the folders |
| `building` | the process that makes the engine's data |
| `memory` | the kernels' memory, described so that JavaScript can lay it out |
| `wasm` | from Numba's kernels to one WebAssembly module |
| `routes` | the few kernels that stand in for `Game` |
| `typings` | the TypeScript types, from the schemas of the API |
"""
