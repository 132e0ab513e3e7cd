"""A matrix times rows of lanes: the arithmetic that the features and the network mostly are."""

from typing import Any

import numpy as np
from numpy.typing import NDArray

from games.common.compiling import kernel
from games.common.lanes import (
    LANES,
    Lanes,
    if_greater,
    load,
    load_splat,
    multiply_add,
    splat,
    store,
)
from games.game import Floats

STRIP = 6  # rows of a matrix, whose sums just fit in AVX2's registers


def in_strips(matrix: NDArray[np.floating[Any]]) -> Floats:
    """[strips, columns, STRIP], filled up with rows of zeros."""
    rows, columns = matrix.shape
    filled = np.zeros((-(-rows // STRIP) * STRIP, columns), np.float32)
    filled[:rows] = matrix
    return filled.reshape(-1, STRIP, columns).transpose(0, 2, 1).copy()


@kernel
def multiply(matrix: Floats, inputs: Floats, outputs: Floats) -> None:
    """The matrix is `in_strips`, and the outputs need room for its rows of zeros too."""
    strips, columns, _ = matrix.shape
    for strip in range(strips):
        a = b = c = d = e = f = splat(0)
        for column in range(columns):
            row, at = load(inputs, column * LANES), (strip * columns + column) * STRIP
            a = multiply_add(load_splat(matrix, at), row, a)
            b = multiply_add(load_splat(matrix, at + 1), row, b)
            c = multiply_add(load_splat(matrix, at + 2), row, c)
            d = multiply_add(load_splat(matrix, at + 3), row, d)
            e = multiply_add(load_splat(matrix, at + 4), row, e)
            f = multiply_add(load_splat(matrix, at + 5), row, f)
        first = strip * STRIP
        put(outputs, first, a)
        put(outputs, first + 1, b)
        put(outputs, first + 2, c)
        put(outputs, first + 3, d)
        put(outputs, first + 4, e)
        put(outputs, first + 5, f)


@kernel
def get(rows: Floats, row: int) -> Lanes:
    return load(rows, row * LANES)


@kernel
def put(rows: Floats, row: int, value: Lanes) -> None:
    store(rows, row * LANES, value)


@kernel
def positive(value: Lanes) -> Lanes:
    return if_greater(value, splat(0), value, splat(0))


@kernel
def within(value: Lanes, least: float, most: float) -> Lanes:
    value = if_greater(value, splat(least), value, splat(least))
    return if_greater(splat(most), value, value, splat(most))
