"""A position's formula as a file, so that any SAT solver can check a loss."""

from ft_gym._outputs import Kind
from ft_gym.game import Game
from ft_gym.solver.relaxed.formula import write_formula
from ft_gym.solver.relaxed.game import relax
from ft_gym.solver.solve import require_stock

FORMULA = Kind("a formula", rb"\Ac ft-gym: the relaxed game of ", ".cnf")


def dimacs(game: Game) -> str:
    """The formula of the relaxed game from where `game` stands, in the DIMACS format.

    If it is unsatisfiable, the game is lost. If it is satisfiable, nothing follows. It leaves out
    the bounds from our own search, so that a check owes nothing to that.

    Raises:
        InputError: If the order of the stock is open.
    """
    require_stock(game)
    subject = f"deal {game.deal} after {len(game.line)} moves" if game.deal else "a position"
    cnf = write_formula(relax(game.state)).cnf
    clauses = [clause for block in cnf.blocks() for clause in block.tolist()]
    header = (
        f"c ft-gym: the relaxed game of {subject}\n"
        f"c variant {game.variant.name}, capacity {game.capacity}\n"
        "c UNSATISFIABLE proves the position lost. SATISFIABLE does not prove it won.\n"
        f"p cnf {cnf.variables} {len(clauses)}\n"
    )
    return header + "".join(f"{' '.join(map(str, clause))} 0\n" for clause in clauses)
