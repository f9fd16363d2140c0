"""A SAT solver in a process of its own, which can always be stopped and cannot take ours with it.

It is python-sat's MiniSat 2.2. These formulas are large and shallow, and on them it is several
times as quick as Kissat or CaDiCaL, which spend their time simplifying. It also takes clauses
between calls, and a budget that repeats exactly.
"""

import contextlib
import os
import sys
from array import array
from collections.abc import Callable, Iterable, Sequence
from concurrent.futures import ThreadPoolExecutor, wait
from typing import Any

import numpy as np
from numpy.typing import NDArray

from ft_gym._children import Child, Link
from ft_gym.solver.relaxed.cnf import Cnf

_POLL_SECONDS = 0.01


class SatProcessError(Exception):
    """The process could not be started, or ended before it answered."""


def _program(memory: int) -> Callable[[Link], None]:
    """The process's program.

    A nested function travels by value, so the process loads neither this package nor NumPy.
    """

    def sat_worker(parent: "Link") -> None:
        from pysat.solvers import Minisat22

        os.dup2(os.open(os.devnull, os.O_WRONLY), 2)  # running out of memory is noisy
        if sys.platform != "win32":
            import resource

            with contextlib.suppress(ValueError):  # a lower limit is in force already
                resource.setrlimit(resource.RLIMIT_DATA, (memory, memory))
        solver = Minisat22()
        while True:
            blocks, assumptions, phases, propagations = parent.receive()
            for width, data in blocks:
                for clause in zip(*[iter(array("i", data))] * width, strict=True):
                    solver.add_clause(clause)
            solver.set_phases(phases)
            solver.prop_budget(propagations)
            # This releases the GIL, so that the process notices if its parent goes.
            satisfiable = solver.solve_limited(assumptions, expect_interrupt=True)
            model = bytes(literal > 0 for literal in solver.get_model()) if satisfiable else b""
            parent.send((satisfiable, model, solver.accum_stats()["propagations"]))

    return sat_worker


class SatProcess:
    """One incremental SAT solver. `close` must follow.

    Args:
        memory: The most bytes that the process may allocate, where the system can hold it to that.
        expired: Says when to stop waiting for an answer. After that, only `close` may be called.

    Attributes:
        propagations: The solver's work so far.
        clauses: How many have been added.
        variables: The highest variable in use.
    """

    def __init__(self, memory: int, expired: Callable[[], bool]) -> None:
        self.propagations = self.clauses = self.variables = 0
        self._expired = expired
        self._unsent: list[tuple[int, bytes]] = []
        try:
            self._child = Child(_program(memory))
        except OSError as error:
            raise SatProcessError(f"The prover could not be started: {error.strerror}.") from None
        self._courier = ThreadPoolExecutor(1)

    def add(self, cnf: Cnf) -> None:
        """Add a formula's clauses."""
        for block in cnf.blocks():
            self._unsent.append((block.shape[1], block.tobytes()))
            self.clauses += len(block)
        self.variables = cnf.variables

    def solve(
        self, propagations: int, assumptions: Sequence[int] = (), phases: Iterable[int] = ()
    ) -> tuple[bool | None, NDArray[np.bool_]]:
        """Search on for about `propagations` more.

        Args:
            propagations: The budget.
            assumptions: Literals that must be true, for this call only.
            phases: Literals to try first from now on.

        Returns:
            Whether the clauses can be satisfied (`None` if undecided), and each variable's value.

        Raises:
            SatProcessError: If the process has died, as it does when it runs out of memory.
        """
        request, self._unsent = (self._unsent, list(assumptions), list(phases), propagations), []
        reply = self._courier.submit(self._exchange, request)
        while not wait([reply], _POLL_SECONDS).done:
            if self._expired():
                return None, np.zeros(0, np.bool_)
        try:
            satisfiable, model, self.propagations = reply.result()
        except EOFError:
            raise SatProcessError(
                "The prover's process died or ran out of memory, so the search went on without it."
            ) from None
        return satisfiable, np.frombuffer(b"\0" + model, np.bool_)

    def _exchange(self, request: object) -> Any:
        self._child.send(request)
        return self._child.receive()

    def close(self) -> None:
        """End the process, and wait until it has gone."""
        self._child.close()
        self._courier.shutdown()
