"""The trunk's forward and backward passes over a batch, compiled for the CPU."""

from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from ft_gym._jit import inlined, kernel
from ft_gym.mdp.features import FIELDS, Codes
from ft_gym.nn.embedding import Layout, embed_piles, table_row, token_sum, tokens_present
from ft_gym.nn.simd import VECTOR_WIDTH, Floats, add, add_scaled, gate, load, store, zeros
from ft_gym.search.evaluator import POOLING


class Shape(NamedTuple):
    layout: Layout
    columns: int
    width: int


@inlined
def _in_context(shape: Shape, pile: int) -> tuple[int, np.float32]:
    """Where a pile's vector goes in the context, and with what weight."""
    if pile < shape.columns:
        return 0, np.float32(POOLING)
    return (pile - shape.columns + 1) * shape.width, np.float32(1)


@kernel
def forward_pass(
    shape: Shape, codes: Codes, table: Floats, vectors: Floats, contexts: Floats
) -> None:
    for sample in range(len(codes)):
        piles, context = vectors[sample], contexts[sample]
        embed_piles(codes[sample], shape.layout, table, shape.width, piles)
        for lane in range(0, len(context), VECTOR_WIDTH):
            store(context, lane, zeros())
        for pile in range(len(shape.layout)):
            at, weight = _in_context(shape, pile)
            for lane in range(0, shape.width, VECTOR_WIDTH):
                vector = load(piles, pile * shape.width + lane)
                store(context, at + lane, add_scaled(load(context, at + lane), vector, weight))


@inlined
def _into_table(
    codes: Codes, pile: Layout, table: Floats, width: int, slopes: Floats, gradient: Floats
) -> None:
    """Pass the slopes of one pile's sums back to the rows that its tokens used."""
    for token in range(tokens_present(codes, pile)):
        for lane in range(0, width, VECTOR_WIDTH):
            slope = load(slopes, lane)
            if not lane & VECTOR_WIDTH:
                slope = gate(slope, token_sum(codes, pile, token, table[lane:], width))
            for field in range(FIELDS):
                at = table_row(codes, pile, token, field) * width + lane
                store(gradient, at, add(load(gradient, at), slope))


@kernel
def backward_pass(
    shape: Shape,
    saved: tuple[Codes, Floats, NDArray[np.int64], Floats],
    slopes: tuple[Floats, Floats],
    work: Floats,
    gradient: Floats,
) -> None:
    """Add to the table's `gradient`, given the slopes of the contexts and of the picked piles."""
    (codes, table, picks, vectors), (of_contexts, of_picks) = saved, slopes
    piles, width, pick = len(shape.layout), shape.width, 0
    for sample in range(len(codes)):
        for pile in range(piles):
            at, weight = _in_context(shape, pile)
            for lane in range(0, width, VECTOR_WIDTH):
                slope = add_scaled(zeros(), load(of_contexts[sample], at + lane), weight)
                store(work, pile * width + lane, slope)
        while pick < len(picks) and picks[pick] < (sample + 1) * piles:
            for lane in range(0, width, VECTOR_WIDTH):
                at = (picks[pick] - sample * piles) * width + lane
                store(work, at, add(load(work, at), load(of_picks[pick], lane)))
            pick += 1
        for lane in range(0, len(work), VECTOR_WIDTH):
            store(work, lane, gate(load(work, lane), load(vectors[sample], lane)))
        for pile in range(piles):
            _into_table(
                codes[sample], shape.layout[pile], table, width, work[pile * width :], gradient
            )
