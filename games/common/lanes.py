"""Sixteen floats as one value in a kernel, which becomes the processor's vector instructions.

numba vectorises only plain loops, and keeps nothing in registers from one loop to the next.
Arrays here are flat float32, and no index is checked.
"""

import operator
from collections.abc import Callable
from typing import Any, TypeAlias

import numpy as np
from llvmlite import ir
from numba import types
from numba.core import cgutils
from numba.extending import intrinsic, models, overload, register_model
from numpy.typing import NDArray

from games.common.compiling import kernel

LANES = 16
Lanes: TypeAlias = Any
_VECTOR = ir.VectorType(ir.FloatType(), LANES)
_BYTES = ir.IntType(8).as_pointer()


class _LanesType(types.Type):  # type: ignore[misc]
    def __init__(self, count: int) -> None:
        super().__init__(f"lanes{count}")
        self.count = count


@register_model(_LanesType)
class _LanesModel(models.PrimitiveModel):  # type: ignore[misc]
    def __init__(self, manager: Any, kind: Any) -> None:
        super().__init__(manager, kind, ir.VectorType(ir.FloatType(), kind.count))


_LANES = _LanesType(LANES)


@kernel
def padded(count: int) -> int:
    return (count + LANES - 1) // LANES * LANES


@kernel
def aligned(size: int) -> NDArray[np.float32]:
    """An empty array that starts on a cache line, so that no load straddles two."""
    room = np.empty(size + LANES, np.float32)
    start = LANES - np.int64(room.ctypes.data) // 4 % LANES
    return room[start : start + size]


def _loader(kind: _LanesType) -> Any:
    @intrinsic
    def load(_typing: Any, array: Any, _index: Any) -> Any:
        def code(context: Any, builder: Any, _signature: Any, given: Any) -> Any:
            vector = context.get_value_type(kind)
            address = _address(context, builder, array, given[0], given[1], vector)
            return builder.load(address, align=4, typ=vector)

        return kind(array, types.int64), code

    return load


load, load_double = _loader(_LANES), _loader(_LanesType(2 * LANES))


@intrinsic
def store(_typing: Any, array: Any, _index: Any, value: Any) -> Any:
    def code(context: Any, builder: Any, _signature: Any, given: Any) -> None:
        address = _address(context, builder, array, given[0], given[1], given[2].type)
        builder.store(given[2], address, align=4)

    return types.void(array, types.int64, value), code


@intrinsic
def prefetch(_typing: Any, array: Any, _index: Any) -> Any:
    """Start to bring that place into the cache. It may lie outside the array."""

    def code(context: Any, builder: Any, _signature: Any, given: Any) -> None:
        byte = builder.bitcast(_address(context, builder, array, *given), _BYTES)
        hints = [ir.IntType(32)(hint) for hint in (0, 3, 1)]  # to read, to keep, and data
        kind = ir.FunctionType(ir.VoidType(), [_BYTES, *(hint.type for hint in hints)])
        call = cgutils.get_or_insert_function(builder.module, kind, "llvm.prefetch.p0")
        builder.call(call, [byte, *hints])

    return types.void(array, types.int64), code


@intrinsic
def splat(_typing: Any, _number: Any) -> Any:
    """One number in every lane."""

    def code(_context: Any, builder: Any, _signature: Any, given: Any) -> Any:
        return _in_every_lane(builder, given[0])

    return _LANES(types.float32), code


@intrinsic
def load_splat(_typing: Any, array: Any, _index: Any) -> Any:
    """One number of the array in every lane."""

    def code(context: Any, builder: Any, _signature: Any, given: Any) -> Any:
        address = _address(context, builder, array, given[0], given[1], _VECTOR.element)
        return _in_every_lane(builder, builder.load(address, align=4, typ=_VECTOR.element))

    return _LANES(array, types.int64), code


@intrinsic
def multiply_add(_typing: Any, _left: Any, _right: Any, _added: Any) -> Any:
    """In one instruction, where the processor has it."""

    def code(_context: Any, builder: Any, _signature: Any, given: Any) -> Any:
        kind, name = ir.FunctionType(_VECTOR, [_VECTOR] * 3), f"llvm.fmuladd.v{LANES}f32"
        return builder.call(cgutils.get_or_insert_function(builder.module, kind, name), given)

    return _LANES(*[_LANES] * 3), code


@intrinsic
def if_greater(_typing: Any, _left: Any, _right: Any, _then: Any, _otherwise: Any) -> Any:
    def code(_context: Any, builder: Any, _signature: Any, given: Any) -> Any:
        return builder.select(builder.fcmp_ordered(">", *given[:2]), *given[2:])

    return _LANES(*[_LANES] * 4), code


@intrinsic
def transpose(
    _typing: Any, source: Any, rows: Any, _shift: Any, _target: Any, _to_rows: Any, _to_shift: Any
) -> Any:
    """Copy a 16 x 16 block, turned. On each side, its row i starts at `rows[i] + shift`."""

    def code(context: Any, builder: Any, _signature: Any, given: Any) -> None:
        def addresses(array: Any, starts: Any, shift: Any) -> list[Any]:
            data = context.make_array(rows)(context, builder, starts).data
            indices = [builder.load(builder.gep(data, [shift.type(row)])) for row in range(LANES)]
            return [
                _address(context, builder, source, array, builder.add(i, shift)) for i in indices
            ]

        block = [builder.load(one, align=4, typ=_VECTOR) for one in addresses(*given[:3])]
        half = LANES // 2
        interleaved = [[at + i // 2 + i % 2 * LANES for i in range(LANES)] for at in (0, half)]
        for _ in range(half.bit_length()):
            pairs = zip(block[:half], block[half:], strict=True)
            block = [_shuffled(builder, *pair, picks) for pair in pairs for picks in interleaved]
        for row, address in zip(block, addresses(*given[3:]), strict=True):
            builder.store(row, address, align=4)

    return types.void(*[source, rows, types.int64] * 2), code


def _address(
    context: Any, builder: Any, kind: Any, array: Any, index: Any, vector: Any = _VECTOR
) -> Any:
    data = context.make_array(kind)(context, builder, array).data
    return builder.bitcast(builder.gep(data, [index]), vector.as_pointer())


def _in_every_lane(builder: Any, number: Any) -> Any:
    first = builder.insert_element(_VECTOR(None), number, ir.IntType(32)(0))
    return _shuffled(builder, first, first, [0] * LANES)


def _shuffled(builder: Any, left: Any, right: Any, picks: list[int]) -> Any:
    return builder.shuffle_vector(left, right, ir.VectorType(ir.IntType(32), LANES)(picks))


def _define(operations: list[Callable[..., Any]], instruction: str) -> None:
    @intrinsic
    def apply(_typing: Any, left: Any, _right: Any) -> Any:
        def code(_context: Any, builder: Any, _signature: Any, given: Any) -> Any:
            return getattr(builder, instruction)(*given)

        return left(left, left), code

    def choose(left: Any, right: Any) -> Any:
        def on_lanes(left: Any, right: Any) -> Any:
            return apply(left, right)

        return on_lanes if left == right and isinstance(left, _LanesType) else None

    for operation in operations:
        overload(operation)(choose)


_define([operator.add, operator.iadd], "fadd")
_define([operator.sub], "fsub")
_define([operator.mul], "fmul")
_define([operator.truediv], "fdiv")
