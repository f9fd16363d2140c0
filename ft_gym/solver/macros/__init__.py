"""The beam that seeks wins, over the macro moves of `ft_gym.search`.

Most positions of a beam of single moves would differ only in how their runs are arranged. A macro
move rearranges runs only on the way to some gain, so this beam is in effect far wider. `value`
rates a table, `crowds` keeps the beam varied, `prices` steers it, `beam` searches, and `ways`
remembers how it got there.
"""
