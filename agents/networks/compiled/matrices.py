"""Products and sums of small matrices, whose rows are whole vectors of `ft_gym.nn.simd`."""

from ft_gym._jit import inlined, kernel
from ft_gym.nn.simd import VECTOR_WIDTH, Floats, add, add_scaled, gate, load, relu, store, zeros


@kernel
def add_product(left: Floats, right: Floats, out: Floats) -> None:
    """`out += left @ right`. `left` may have any shape, and may be a transposed view.

    Four rows at a time stay in registers and share each read of `right`. That is twice as quick
    as skipping the zeros that the ReLUs leave, which are about half of `left`. Each sum runs in
    order, so a row's result does not depend on the other rows.
    """
    last = len(out) - 1
    for at in range(0, out.shape[1], VECTOR_WIDTH):
        for a in range(0, len(out), 4):
            b, c, d = min(a + 1, last), min(a + 2, last), min(a + 3, last)  # the last may repeat
            sum_a, sum_b = load(out[a], at), load(out[b], at)
            sum_c, sum_d = load(out[c], at), load(out[d], at)
            for inner in range(len(right)):
                vector = load(right[inner], at)
                sum_a = add_scaled(sum_a, vector, left[a, inner])
                sum_b = add_scaled(sum_b, vector, left[b, inner])
                sum_c = add_scaled(sum_c, vector, left[c, inner])
                sum_d = add_scaled(sum_d, vector, left[d, inner])
            store(out[a], at, sum_a)
            store(out[b], at, sum_b)
            store(out[c], at, sum_c)
            store(out[d], at, sum_d)


@inlined
def add_at(row: Floats, at: int, vector: Floats) -> None:
    """Add to the vector of a row that starts at `at`."""
    store(row, at, add(load(row, at), vector))


@inlined
def add_row(row: Floats, out: Floats) -> None:
    """`out += row`."""
    for at in range(0, len(row), VECTOR_WIDTH):
        add_at(out, at, load(row, at))


@inlined
def copy_row(row: Floats, out: Floats) -> None:
    """`out[:] = row`."""
    for at in range(0, len(row), VECTOR_WIDTH):
        store(out, at, load(row, at))


@kernel
def clear(matrix: Floats) -> None:
    """`matrix[:] = 0`."""
    for row in range(len(matrix)):
        for at in range(0, matrix.shape[1], VECTOR_WIDTH):
            store(matrix[row], at, zeros())


@kernel
def rectify(matrix: Floats, first: int) -> None:
    """Apply a ReLU in place, to the columns from `first` on."""
    for row in range(len(matrix)):
        for at in range(first, matrix.shape[1], VECTOR_WIDTH):
            store(matrix[row], at, relu(load(matrix[row], at)))


@kernel
def rectify_backward(outputs: Floats, gradient: Floats) -> None:
    """Turn the gradient of a ReLU's outputs into that of its inputs, in place."""
    for row in range(len(outputs)):
        for at in range(0, outputs.shape[1], VECTOR_WIDTH):
            store(gradient[row], at, gate(load(gradient[row], at), load(outputs[row], at)))
