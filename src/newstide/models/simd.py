"""Two vector operations for kernels.

Numba's own loops keep a running sum in memory. These keep it in registers, which is what makes
the sparse products run at the speed of the cache. LLVM maps them onto any processor's vectors.
"""

from typing import Any

import numpy as np
from llvmlite import ir
from numba import types
from numba.core import cgutils
from numba.extending import intrinsic

from newstide.arrays import Floats

LANES = 16  # float32 values in a cache line


def padded_zeros(rows: int, columns: int) -> Floats:
    """A float32 matrix whose rows are widened to whole cache lines, and start on one."""
    width = -(-columns // LANES) * LANES
    memory = np.zeros(rows * width + LANES, np.float32)
    skip = -memory.ctypes.data % (4 * LANES) // 4
    return memory[skip : skip + rows * width].reshape(rows, width)


def padded(matrix: Floats) -> Floats:
    copy = padded_zeros(*matrix.shape)
    copy[:, : matrix.shape[1]] = matrix
    return copy


def _operation(definition: Any) -> Any:
    return intrinsic(prefer_literal=True)(definition)


class _Emitter:
    def __init__(self, context: Any, builder: Any, signature: Any, values: Any, width: int) -> None:
        self.builder, self.vector = builder, ir.VectorType(ir.FloatType(), width)
        self.arguments = [
            context.make_array(kind)(context, builder, value)
            if isinstance(kind, types.Array)
            else value
            for kind, value in zip(signature.args, values, strict=True)
        ]

    def address(self, matrix: Any, row: Any, column: Any) -> Any:
        builder = self.builder
        offset = builder.add(builder.mul(row, builder.extract_value(matrix.shape, 1)), column)
        return builder.bitcast(builder.gep(matrix.data, [offset]), self.vector.as_pointer())

    def add_scaled(self, total: Any, source: Any, scale: Any) -> Any:
        builder, count = self.builder, self.vector.count
        first = builder.insert_element(self.vector(ir.Undefined), scale, ir.IntType(32)(0))
        spread = builder.shuffle_vector(first, first, ir.VectorType(ir.IntType(32), count)(None))
        product = builder.fmul(builder.load(source, align=4), spread, flags=["contract"])
        return builder.fadd(total, product, flags=["contract"])


@_operation
def add_rows(
    _: Any, width: Any, out: Any, row: Any, column: Any, dense: Any, picks: Any, scales: Any
) -> Any:
    """out[row, column:column + width] += scales @ dense[picks, column:column + width]"""

    def emit(context: Any, builder: Any, signature: Any, values: Any) -> None:
        code = _Emitter(context, builder, signature, values, width.literal_value)
        _, out, row, column, dense, picks, scales = code.arguments
        target = code.address(out, row, column)
        total = cgutils.alloca_once_value(builder, builder.load(target, align=4))  # type: ignore[no-untyped-call]
        with cgutils.for_range(builder, picks.nitems) as loop:
            pick = builder.sext(builder.load(builder.gep(picks.data, [loop.index])), row.type)
            scale = builder.load(builder.gep(scales.data, [loop.index]))
            source = code.address(dense, pick, column)
            builder.store(code.add_scaled(builder.load(total), source, scale), total)
        builder.store(builder.load(total), target, align=4)

    return types.void(width, out, types.intp, types.intp, dense, picks, scales), emit


@_operation
def add_row(_: Any, out: Any, row: Any, dense: Any, pick: Any, scale: Any) -> Any:
    """out[row] += scale * dense[pick], for padded matrices"""

    def emit(context: Any, builder: Any, signature: Any, values: Any) -> None:
        code = _Emitter(context, builder, signature, values, LANES)
        out, row, dense, pick, scale = code.arguments
        span = row.type(0), builder.extract_value(dense.shape, 1), row.type(LANES)
        with cgutils.for_range_slice(builder, *span) as (column, _):
            target, source = code.address(out, row, column), code.address(dense, pick, column)
            total = code.add_scaled(builder.load(target, align=4), source, scale)
            builder.store(total, target, align=4)

    return types.void(out, types.intp, dense, types.intp, types.float32), emit
