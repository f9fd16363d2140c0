"""Runs the exhaustive search a slice at a time, and grows its memory up to a cap."""

import numpy as np

from ft_gym.rules.state import STATE_SIZE, State
from ft_gym.solver import exhaustive_kernels as kernels
from ft_gym.solver.methods import Method
from ft_gym.solver.seen import MAX_SLOTS, remember_all

_ROW_BYTES = STATE_SIZE + 4 * kernels.LINK_SIZE + 8
_FIRST_ROWS = 2 * kernels.MAX_STEPS
_FIRST_SLOTS = 1 << 13
_SLOTS_MOVED_AT_ONCE = 1 << 18


class ExhaustiveSearch(Method):
    """Decides a position, given enough positions and memory.

    Args:
        start: The position.
        memory: The most bytes for its stack and its table.
        pruning: A bit for each rule of `exhaustive_kernels.PRUNING` to apply.
    """

    def __init__(self, start: State, memory: int, pruning: int = kernels.ALL_PRUNING) -> None:
        self._start, self._memory = start, memory
        self._proof = kernels.new_proof(_FIRST_ROWS, _FIRST_SLOTS, pruning)
        self._unmoved = np.zeros(0, np.uint64)  # what is left of the table before this one
        kernels.begin(self._proof, start)

    def advance(self, positions: int) -> None:
        """Make about `positions` more, or do a like amount of housekeeping."""
        if len(self._unmoved):
            remember_all(self._proof.table, self._unmoved[:_SLOTS_MOVED_AT_ONCE])
            rest = self._unmoved[_SLOTS_MOVED_AT_ONCE:]
            self._unmoved = rest if len(rest) else rest.copy()  # a view would keep the table
            return
        outcome = kernels.search(self._proof, self.positions + positions)
        self.positions = int(self._proof.counts[kernels.POSITIONS])
        if outcome == kernels.STACK_FULL:
            self._grow_stack()
        elif outcome == kernels.TABLE_FULL:
            self._grow_table()
        elif outcome == kernels.LOST:
            self.verdict, self.finished = "lost", True
        elif outcome == kernels.WON:
            longest = self._proof.counts[kernels.TOP] + kernels.LONGEST_BEYOND_THE_STACK
            line = np.zeros(longest, np.int16)
            self.line = line[: kernels.write_win(self._proof, self._start, line)].tolist()
            self.verdict, self.finished = "won", True

    def _spare_bytes(self) -> int:
        return self._memory - self._proof.table.nbytes - len(self._proof.links) * _ROW_BYTES

    def _grow_stack(self) -> None:
        old = self._proof
        rows = 2 * len(old.links)
        if rows * _ROW_BYTES > self._spare_bytes():
            self.finished = True
            return
        used, larger = old.counts[kernels.TOP], {}
        for name in ("states", "links", "keys"):
            array = getattr(old, name)
            larger[name] = np.empty_like(array, shape=(rows, *array.shape[1:]))
            larger[name][:used] = array[:used]
        self._proof = old._replace(**larger)

    def _grow_table(self) -> None:
        """The old table and the new must fit side by side, so the last growth takes all it can."""
        old = self._proof.table
        most = min(self._spare_bytes() // old.itemsize, MAX_SLOTS)
        slots = 4 * len(old) if 12 * len(old) < most else most
        if slots <= len(old):
            self.finished = True
            return
        self._proof, self._unmoved = self._proof._replace(table=np.zeros(slots, np.uint64)), old
