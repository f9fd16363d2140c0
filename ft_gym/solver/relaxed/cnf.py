"""Builds formulas in conjunctive normal form, a NumPy array of like clauses at a time.

A literal is a variable's number, or its negative for the variable's negation. Variable 1 is always
true, so `TRUE` and `FALSE` are literals like any other. Gates fold these constants away, which is
what keeps a formula small when much is known. All arguments broadcast against each other.
"""

from collections.abc import Iterator, Sequence
from typing import Any

import numpy as np
from numpy.typing import ArrayLike, NDArray

Literals = NDArray[np.int32]
# A number in unary: entry k is true if the number is above k.
Count = list[Literals]

TRUE, FALSE = 1, -1


def constants(values: ArrayLike) -> Literals:
    """`TRUE` or `FALSE` for each of some booleans."""
    return np.where(values, TRUE, FALSE).astype(np.int32)


def _ways_to_reach(total: int, left: Count, right: Count) -> Iterator[tuple[Any, Any]]:
    """For each k, the literals that say that `left` is at least k and `right` at least the rest."""
    for k in range(max(total - len(right), 0), min(total, len(left)) + 1):
        yield [TRUE, *left][k], [TRUE, *right][total - k]


class Cnf:
    """A formula that grows. `variables` is the highest variable in use, by it or by a formula
    that it is to be added to.
    """

    def __init__(self, variables: int = 1) -> None:
        self.variables = variables
        self._clauses: list[Literals] = []

    def new_variables(self, wanted: NDArray[np.bool_], otherwise: ArrayLike = FALSE) -> Literals:
        """A new variable wherever one is `wanted`, and the literals of `otherwise` elsewhere."""
        literals = np.broadcast_to(otherwise, wanted.shape).astype(np.int32)
        count = int(wanted.sum())
        literals[wanted] = self.variables + 1 + np.arange(count)
        self.variables += count
        return literals

    def require(self, *alternatives: ArrayLike) -> None:
        """Add clauses: in each place, at least one of the `alternatives` is true."""
        clauses = np.stack(np.broadcast_arrays(*alternatives), -1).reshape(-1, len(alternatives))
        self._clauses.append(clauses[(clauses != TRUE).all(1)].astype(np.int32))

    def both(self, left: Literals, right: Literals) -> Literals:
        """Literals that are true exactly when `left` and `right` are."""
        result = self.implied_by((left, right))
        gates = (result != left) & (result != right)
        self.require(-result[gates], left[gates])
        self.require(-result[gates], right[gates])
        return result

    def either(self, left: Literals, right: Literals) -> Literals:
        """Literals that are true exactly when `left` or `right` is."""
        return -self.both(-left, -right)

    def implied_by(self, *cases: Sequence[ArrayLike]) -> Literals:
        """Literals that must be true when all the literals of any one case are.

        Nothing makes them false otherwise. That takes half the clauses, and is enough for something
        that only ever counts against a solution.
        """
        shape = np.broadcast_shapes(*(np.shape(part) for case in cases for part in case))
        stacks = [np.stack([np.broadcast_to(part, shape) for part in case]) for case in cases]
        certain = np.any([(stack == TRUE).all(0) for stack in stacks], 0)
        undecided = np.concatenate(
            [np.where((stack != TRUE) & (stack != FALSE).all(0), stack, 0) for stack in stacks]
        )
        # A result that hangs on one literal is that literal, and needs no variable of its own.
        inputs = np.count_nonzero(undecided, 0)
        known = np.where(certain, TRUE, np.where(inputs == 1, undecided.sum(0), FALSE))
        gates = ~certain & (inputs > 1)
        result = self.new_variables(gates, known)
        for stack in stacks:
            self.require(result[gates], *-stack[:, gates])
        return result

    def add(self, left: Count, right: Count, most: int) -> Count:
        """A count that is at least the sum of two, or at least `most` if that is smaller."""
        return [
            self.implied_by(*_ways_to_reach(total, left, right))
            for total in range(1, min(len(left) + len(right), most) + 1)
        ]

    def sum(self, counts: Sequence[Count], most: int) -> Count:
        """`add` for any number of counts: the totalizer of Bailleux and Boufkhad (2003)."""
        if len(counts) < 2:
            return counts[0] if counts else []
        half = len(counts) // 2
        return self.add(self.sum(counts[:half], most), self.sum(counts[half:], most), most)

    def require_at_most(
        self, left: Count, right: Count, limit: int, only_if: ArrayLike = TRUE
    ) -> None:
        """Add clauses that keep the sum of two counts within `limit`, wherever `only_if` holds."""
        for one, other in _ways_to_reach(limit + 1, left, right):
            self.require(np.negative(only_if), np.negative(one), np.negative(other))

    def blocks(self) -> Iterator[Literals]:
        """Every clause, as arrays `[clauses, literals]` with no `FALSE` left in them."""
        yield np.array([[TRUE]], np.int32)
        for clauses in self._clauses:
            widths = (clauses != FALSE).sum(1)
            for width in np.unique(widths).tolist():
                rows = clauses[widths == width]
                yield rows[rows != FALSE].reshape(-1, width) if width else rows[:1, :1]
