"""A beam over macro moves, for games that build in suit.

Most positions of a beam of single moves differ only in how their runs are arranged. A *macro move*
rearranges runs only on the way to some progress, so this beam is in effect far wider. `tables` has
its compact positions, `moves` lists the macro moves, `value` rates a table, `crowds` keeps the
beam varied, `beam` searches, and `series` says which beams to run.
"""
