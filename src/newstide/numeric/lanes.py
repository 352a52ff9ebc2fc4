"""A cache line of float32 values as one value, for kernels over padded matrices (see `simd`).

Numba vectorises only long loops, and no sums. With these, a row of 16 topics is one instruction.
"""

from typing import Any

from llvmlite import ir
from numba import types
from numba.core import cgutils
from numba.extending import models, register_model

from newstide.numeric.simd import LANES, operation

_VECTOR = ir.VectorType(ir.FloatType(), LANES)
_FUSABLE = ["contract"]


class _LanesType(types.Type):
    def __init__(self) -> None:
        super().__init__("Lanes")


_LANES = _LanesType()
register_model(_LanesType)(lambda manager, kind: models.PrimitiveModel(manager, kind, _VECTOR))  # type: ignore[no-untyped-call]


def _address(context: Any, builder: Any, signature: Any, values: Any) -> Any:
    matrix = context.make_array(signature.args[0])(context, builder, values[0])
    start = builder.mul(values[1], builder.extract_value(matrix.shape, 1))
    cell = builder.gep(matrix.data, [builder.add(start, values[2])])
    return builder.bitcast(cell, _VECTOR.as_pointer())


def _shuffled(builder: Any, vector: Any, order: list[int]) -> Any:
    return builder.shuffle_vector(vector, vector, ir.VectorType(ir.IntType(32), len(order))(order))


@operation
def load(_: Any, matrix: Any, row: Any, column: Any) -> Any:
    def emit(context: Any, builder: Any, signature: Any, values: Any) -> Any:
        return builder.load(_address(context, builder, signature, values), align=4)

    return _LANES(matrix, types.intp, types.intp), emit


@operation
def store(_: Any, matrix: Any, row: Any, column: Any, lanes: Any) -> Any:
    def emit(context: Any, builder: Any, signature: Any, values: Any) -> None:
        builder.store(values[3], _address(context, builder, signature, values), align=4)

    return types.void(matrix, types.intp, types.intp, _LANES), emit


@operation
def prefetch(_: Any, matrix: Any, row: Any, column: Any) -> Any:
    def emit(context: Any, builder: Any, signature: Any, values: Any) -> None:
        address = _address(context, builder, signature, values)
        for_reading, keep_near, as_data = map(ir.IntType(32), (0, 3, 1))
        kind = ir.FunctionType(ir.VoidType(), [address.type, *[as_data.type] * 3])
        function = cgutils.get_or_insert_function(builder.module, kind, "llvm.prefetch.p0")  # type: ignore[no-untyped-call]
        builder.call(function, [address, for_reading, keep_near, as_data])

    return types.void(matrix, types.intp, types.intp), emit


@operation
def spread(_: Any, value: Any) -> Any:
    def emit(context: Any, builder: Any, signature: Any, values: Any) -> Any:
        first = builder.insert_element(_VECTOR(ir.Undefined), values[0], ir.IntType(32)(0))
        return _shuffled(builder, first, [0] * LANES)

    return _LANES(types.float32), emit


@operation
def total(_: Any, lanes: Any) -> Any:
    def emit(context: Any, builder: Any, signature: Any, values: Any) -> Any:
        vector = values[0]
        while (half := vector.type.count // 2) >= 1:
            halves = (_shuffled(builder, vector, [*range(at, at + half)]) for at in (0, half))
            vector = builder.fadd(*halves)
        return builder.extract_element(vector, ir.IntType(32)(0))

    return types.float32(_LANES), emit


def _pairwise(combine: Any) -> Any:
    def define(_: Any, one: Any, other: Any) -> Any:
        return _LANES(_LANES, _LANES), lambda _, builder, __, values: combine(builder, *values)

    return operation(define)


add = _pairwise(lambda builder, a, b: builder.fadd(a, b, flags=_FUSABLE))
subtract = _pairwise(lambda builder, a, b: builder.fsub(a, b, flags=_FUSABLE))
multiply = _pairwise(lambda builder, a, b: builder.fmul(a, b, flags=_FUSABLE))
larger = _pairwise(lambda builder, a, b: builder.select(builder.fcmp_ordered(">", a, b), a, b))
