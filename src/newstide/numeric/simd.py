"""Vector operations for kernels.

Numba's own loops keep a running sum in memory. These keep it in registers, which is what makes
the products run at the speed of the cache. LLVM maps them onto any processor's vectors.

A uint16 matrix is read as bfloat16: the upper half of each float32.
"""

from typing import Any

import numpy as np
from llvmlite import ir
from numba import types
from numba.core import cgutils
from numba.extending import intrinsic
from numpy.typing import NDArray

from newstide.numeric.arrays import Floats

LANES = 16  # float32 values in a cache line
WIDEST = 8 * LANES
TILE = 2 * LANES
_LOOK_AHEAD = 12  # rows to ask the memory for before they are needed
_AT_ONCE = 4  # coordinates in a sweep; enough independent sums to fill the multipliers


def padded_zeros(rows: int, columns: int, dtype: type = np.float32) -> NDArray[Any]:
    """A matrix whose rows are widened to whole cache lines, and start on one."""
    size = np.dtype(dtype).itemsize
    line = 64 // size
    width = -(-columns // line) * line
    memory: NDArray[Any] = np.zeros(rows * width + line, dtype)
    skip = -memory.ctypes.data % 64 // size
    return memory[skip : skip + rows * width].reshape(rows, width)


def padded(matrix: Floats) -> Floats:
    copy = padded_zeros(*matrix.shape)
    copy[:, : matrix.shape[1]] = matrix
    return copy


def operation(definition: Any) -> Any:
    """`intrinsic`, with types that let a kernel call the result."""
    return intrinsic(definition)


class _Code:
    """Writes LLVM instructions on vectors of `width` float32 values."""

    def __init__(self, builder: Any, width: int) -> None:
        self.builder, self.width = builder, width
        self.vector = ir.VectorType(ir.FloatType(), width)

    def cell(self, matrix: Any, row: Any, column: Any) -> Any:
        builder = self.builder
        offset = builder.add(builder.mul(row, builder.extract_value(matrix.shape, 1)), column)
        return builder.gep(matrix.data, [offset])

    def load(self, cell: Any) -> Any:
        builder = self.builder
        if cell.type.pointee == ir.FloatType():
            return builder.load(builder.bitcast(cell, self.vector.as_pointer()), align=4)
        halves, bits = (ir.VectorType(ir.IntType(size), self.width) for size in (16, 32))
        wide = builder.zext(builder.load(builder.bitcast(cell, halves.as_pointer()), align=2), bits)
        return builder.bitcast(builder.shl(wide, bits([16] * self.width)), self.vector)

    def store(self, value: Any, cell: Any) -> None:
        self.builder.store(value, self.builder.bitcast(cell, self.vector.as_pointer()), align=4)

    def prefetch(self, cell: Any) -> None:
        flag, address = ir.IntType(32), ir.IntType(8).as_pointer()
        kind = ir.FunctionType(ir.VoidType(), [address, flag, flag, flag])
        function = self.builder.module.declare_intrinsic("llvm.prefetch", [address], kind)
        for_reading_soon = flag(0), flag(3), flag(1)
        self.builder.call(function, [self.builder.bitcast(cell, address), *for_reading_soon])

    def times(self, value: Any, scale: Any) -> Any:
        builder, index = self.builder, ir.IntType(32)
        first = builder.insert_element(self.vector(ir.Undefined), scale, index(0))
        spread = builder.shuffle_vector(first, first, ir.VectorType(index, self.width)(None))
        return builder.fmul(value, spread, flags=["contract"])

    def variable(self, value: Any) -> Any:
        return cgutils.alloca_once_value(self.builder, value)  # type: ignore[no-untyped-call]

    def accumulate(self, variable: Any, value: Any, scale: Any, subtract: bool = False) -> None:
        combine = self.builder.fsub if subtract else self.builder.fadd
        total = combine(self.builder.load(variable), self.times(value, scale), flags=["contract"])
        self.builder.store(total, variable)


def _arguments(context: Any, builder: Any, signature: Any, values: Any) -> list[Any]:
    return [
        context.make_array(kind)(context, builder, value)
        if isinstance(kind, types.Array)
        else value
        for kind, value in zip(signature.args, values, strict=True)
    ]


@operation
def add_rows(
    _: Any, out: Any, row: Any, columns: Any, dense: Any, picks: Any, scales: Any, span: Any
) -> Any:
    """out[row, columns] += scales[span] @ dense[picks[span], columns]

    `columns` and `span` are (start, stop) pairs; the columns are whole LANES, up to WIDEST.
    """
    per_line = 64 * 8 // dense.dtype.bitwidth
    pair = types.UniTuple(types.intp, 2)  # type: ignore[no-untyped-call]

    def emit(context: Any, builder: Any, *call: Any) -> None:
        out, row, columns, dense, picks, scales, span = _arguments(context, builder, *call)
        code, number = _Code(builder, LANES), row.type
        column, stop, first, last = (
            builder.extract_value(p, n) for p in (columns, span) for n in (0, 1)
        )

        def picked(at: Any) -> Any:
            pick = builder.load(builder.gep(picks.data, [at]))
            return code.cell(dense, builder.sext(pick, number), column)

        for size in range(LANES, WIDEST + 1, LANES):
            with builder.if_then(
                builder.icmp_signed("==", builder.sub(stop, column), number(size))
            ):
                offsets = [number(offset) for offset in range(0, size, LANES)]
                targets = [builder.gep(code.cell(out, row, column), [at]) for at in offsets]
                totals = [code.variable(code.load(target)) for target in targets]
                with cgutils.for_range_slice(builder, first, last, number(1)) as (at, _):
                    soon = builder.add(at, number(_LOOK_AHEAD))
                    soon = builder.select(builder.icmp_signed("<", soon, picks.nitems), soon, at)
                    for offset in range(0, size, per_line):
                        code.prefetch(builder.gep(picked(soon), [number(offset)]))
                    source, scale = picked(at), builder.load(builder.gep(scales.data, [at]))
                    for offset, total in zip(offsets, totals, strict=True):
                        code.accumulate(total, code.load(builder.gep(source, [offset])), scale)
                for target, total in zip(targets, totals, strict=True):
                    code.store(builder.load(total), target)

    return types.void(out, types.intp, pair, dense, picks, scales, pair), emit


@operation
def add_row(_: Any, out: Any, row: Any, dense: Any, pick: Any, scale: Any) -> Any:
    """out[row] += scale * dense[pick], for padded matrices"""

    def emit(context: Any, builder: Any, *call: Any) -> None:
        out, row, dense, pick, scale = _arguments(context, builder, *call)
        code = _Code(builder, LANES)
        span = row.type(0), builder.extract_value(dense.shape, 1), row.type(LANES)
        with cgutils.for_range_slice(builder, *span) as (column, _):
            total = code.variable(code.load(code.cell(out, row, column)))
            code.accumulate(total, code.load(code.cell(dense, pick, column)), scale)
            code.store(builder.load(total), code.cell(out, row, column))

    return types.void(out, types.intp, dense, types.intp, types.float32), emit


@operation
def sweep_tile(_: Any, W: Any, B: Any, G: Any, inverse: Any, k: Any) -> Any:
    """One sweep of coordinate descent for TILE problems at once, one in each lane.

    W and B are (padded k, TILE). For each j in turn, with slope = B[j] - G[j] @ W:
    W[j] = max(0, W[j] + slope * inverse[j]), and B[j] becomes the fall in squared error.
    """

    def emit(context: Any, builder: Any, *call: Any) -> None:
        W, B, G, inverse, k = _arguments(context, builder, *call)
        code, zero = _Code(builder, TILE), k.type(0)
        with cgutils.for_range_slice(builder, zero, k, k.type(_AT_ONCE)) as (first, _):
            group = [builder.add(first, k.type(offset)) for offset in range(_AT_ONCE)]
            slopes = [code.variable(code.load(code.cell(B, j, zero))) for j in group]

            def lower(start: int, by: Any, along: Any) -> None:
                for j, slope in zip(group[start:], slopes[start:], strict=True):
                    code.accumulate(slope, by, builder.load(code.cell(G, j, along)), subtract=True)

            with cgutils.for_range(builder, k) as loop:
                lower(0, code.load(code.cell(W, loop.index, zero)), loop.index)
            for position, (j, slope) in enumerate(zip(group, slopes, strict=True)):
                old, before = code.load(code.cell(W, j, zero)), builder.load(slope)
                scale = builder.load(builder.gep(inverse.data, [j]))
                new, floor = builder.fadd(old, code.times(before, scale)), code.vector(None)
                new = builder.select(builder.fcmp_ordered(">", new, floor), new, floor)
                step = builder.fsub(new, old)
                lower(position, step, j)
                code.store(new, code.cell(W, j, zero))
                fall = builder.fmul(step, builder.fadd(before, builder.load(slope)))
                code.store(fall, code.cell(B, j, zero))

    return types.void(W, B, G, inverse, types.intp), emit
