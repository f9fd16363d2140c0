"""The program of the prover's process: MiniSat, which answers requests until its parent goes.

It is run as a file, and imports nothing of this project, so that it starts quickly. Its one
argument is its limit on memory, in bytes.
"""

import contextlib
import pickle
import sys
from array import array

from pysat.solvers import Minisat22


def main() -> None:
    """Answer each request of `sat_process.SatProcess.solve`."""
    if sys.platform != "win32":
        import resource

        with contextlib.suppress(ValueError):  # a lower limit is in force already
            resource.setrlimit(resource.RLIMIT_DATA, (int(sys.argv[1]),) * 2)
    solver = Minisat22()
    with contextlib.suppress(EOFError):
        while True:
            blocks, assumptions, phases, propagations = pickle.load(sys.stdin.buffer)
            for width, data in blocks:
                for clause in zip(*[iter(array("i", data))] * width, strict=True):
                    solver.add_clause(clause)
            solver.set_phases(phases)
            solver.prop_budget(propagations)
            satisfiable = solver.solve_limited(assumptions)
            model = bytes(literal > 0 for literal in solver.get_model()) if satisfiable else b""
            reply = satisfiable, model, solver.accum_stats()["propagations"]
            pickle.dump(reply, sys.stdout.buffer)
            sys.stdout.buffer.flush()


if __name__ == "__main__":
    main()
