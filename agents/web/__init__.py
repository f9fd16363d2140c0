"""The engine for JavaScript, and the page as a static site that runs on it.

The engine is the entry kernels of `agents.api`, compiled to WebAssembly. Its JavaScript, in
`engine/`, only passes arrays to them and fills templates with what they say.

| module | holds |
|---|---|
| `exporting` | `export_js` and `export_page`, which write the folders |
| `building` | the process that makes the engine's data |
| `memory` | the kernels' memory, described so that JavaScript can lay it out |
| `wasm` | from Numba's kernels to one WebAssembly module |
| `typings` | the TypeScript types, from the schemas of the API |
"""
