"""Vector (SIMD) intrinsics for kernels, and the padded matrices that they work on.

Numba vectorises only long loops, and keeps running sums in memory. With these intrinsics a kernel
holds LANES float32 values as one value, in registers. LLVM maps them onto any processor.

Matrices must be C-contiguous and padded, and no bounds are checked. A uint16 matrix is read as
bfloat16, which is the upper half of each float32.
"""

import os
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from typing import Any

import numpy as np
from llvmlite import binding, ir
from numba import types
from numba.extending import models, register_model
from numpy.typing import NDArray

from newstide.numeric.arrays import Floats
from newstide.numeric.kernels import intrinsic

LANES = 16  # float32 values in a cache line
# Eight running sums fill the processor's multipliers; many more no longer fit in its registers.
# So a kernel that keeps four vectors of sums makes them wider only where the registers are.
_FEATURES = os.environ.get("NUMBA_CPU_FEATURES", binding.get_host_cpu_features().flatten())
_HAS_AVX512 = "+avx512f" in _FEATURES
WIDE_LANES = 2 * LANES if _HAS_AVX512 else LANES
# The most columns that `add_rows` sums at once: 12 of AVX2's 16 registers, or 24 of NEON's 32.
WIDEST = 6 * LANES
_PREFETCH_DISTANCE = 24  # rows
_FUSABLE = ["contract"]  # lets a product and the sum that uses it become one instruction
_INT32 = ir.IntType(32)


def padded_zeros(rows: int, columns: int, dtype: type = np.float32) -> NDArray[Any]:
    """Make a matrix of zeros whose rows are widened to whole cache lines, and start on one."""
    size = np.dtype(dtype).itemsize
    line = 64 // size
    width = -(-columns // line) * line
    memory: NDArray[Any] = np.zeros(rows * width + line, dtype)
    skip = -memory.ctypes.data % 64 // size
    return memory[skip : skip + rows * width].reshape(rows, width)


def padded(matrix: Floats) -> Floats:
    """Copy a matrix into a padded float32 one."""
    copy = padded_zeros(*matrix.shape)
    copy[:, : matrix.shape[1]] = matrix
    return copy


class _Vector(types.Type):
    """The Numba type of `width` float32 values."""

    def __init__(self, width: int) -> None:
        super().__init__(f"Vector{width}")
        self.width = width


register_model(_Vector)(
    lambda manager, kind: models.PrimitiveModel(  # type: ignore[no-untyped-call]
        manager, kind, ir.VectorType(ir.FloatType(), kind.width)
    )
)


def _emitter(emit: Callable[..., Any]) -> Callable[..., Any]:
    """Adapt `emit(builder, *arguments)` to Numba, which passes arrays as raw structures."""

    def generate(context: Any, builder: Any, signature: Any, values: Any) -> Any:
        arguments = (
            context.make_array(kind)(context, builder, value)
            if isinstance(kind, types.Array)
            else value
            for kind, value in zip(signature.args, values, strict=True)
        )
        return emit(builder, *arguments)

    return generate


def _address(builder: Any, matrix: Any, row: Any, column: Any) -> Any:
    start = builder.mul(row, builder.extract_value(matrix.shape, 1))
    return builder.gep(matrix.data, [builder.add(start, column)])


def _load(builder: Any, address: Any, width: int = LANES) -> Any:
    floats = ir.VectorType(ir.FloatType(), width)
    if address.type.pointee == ir.FloatType():
        return builder.load(builder.bitcast(address, floats.as_pointer()), align=4)
    halves, bits = (ir.VectorType(ir.IntType(size), width) for size in (16, 32))
    wide = builder.zext(builder.load(builder.bitcast(address, halves.as_pointer()), align=2), bits)
    return builder.bitcast(builder.shl(wide, bits([16] * width)), floats)


def _load_evens_first(builder: Any, address: Any) -> Any:
    """Load LANES bfloat16 values, those at even places first.

    Each pair is one 32-bit word, so a shift and a mask widen them, and none crosses a lane.
    """
    words = ir.VectorType(_INT32, half := LANES // 2)
    pairs = builder.load(builder.bitcast(address, words.as_pointer()), align=2)
    evens, odds = (
        builder.shl(pairs, words([16] * half)),
        builder.and_(pairs, words([-65536] * half)),
    )
    both = builder.shuffle_vector(evens, odds, ir.VectorType(_INT32, LANES)([*range(LANES)]))
    return builder.bitcast(both, ir.VectorType(ir.FloatType(), LANES))


def _store(builder: Any, address: Any, vector: Any) -> None:
    builder.store(vector, builder.bitcast(address, vector.type.as_pointer()), align=4)


def _prefetch(builder: Any, address: Any) -> None:
    pointer = ir.IntType(8).as_pointer()
    kind = ir.FunctionType(ir.VoidType(), [pointer, _INT32, _INT32, _INT32])
    function = builder.module.declare_intrinsic("llvm.prefetch", [pointer], kind)
    for_reading, into_nearest_cache, as_data = map(_INT32, (0, 3, 1))
    builder.call(
        function, [builder.bitcast(address, pointer), for_reading, into_nearest_cache, as_data]
    )


def _shuffle(builder: Any, vector: Any, order: list[int]) -> Any:
    return builder.shuffle_vector(vector, vector, ir.VectorType(_INT32, len(order))(order))


def _broadcast(builder: Any, value: Any, width: int = LANES) -> Any:
    empty = ir.VectorType(ir.FloatType(), width)(ir.Undefined)
    return _shuffle(builder, builder.insert_element(empty, value, _INT32(0)), [0] * width)


def _variable(builder: Any, value: Any) -> Any:
    """Return the address of a new variable. LLVM keeps one of the entry block in a register."""
    block = builder.block
    builder.position_at_start(builder.function.entry_basic_block)
    address = builder.alloca(value.type)
    builder.position_at_end(block)
    builder.store(value, address)
    return address


@contextmanager
def _loop(builder: Any, first: Any, last: Any) -> Iterator[Any]:
    """Repeat the instructions of the block for each number of `range(first, last)`."""
    counter = _variable(builder, first)
    test, body, after = (builder.append_basic_block() for _ in range(3))
    builder.branch(test)
    builder.position_at_end(test)
    at = builder.load(counter)
    builder.cbranch(builder.icmp_signed("<", at, last), body, after)
    builder.position_at_end(body)
    yield at
    builder.store(builder.add(at, at.type(1)), counter)
    builder.branch(test)
    builder.position_at_end(after)


def _loader(width: int) -> Any:
    """Make the intrinsic that returns `matrix[row, column : column + width]` as a vector."""

    def define(_: Any, matrix: Any, row: Any, column: Any) -> Any:
        emit = _emitter(lambda builder, *cell: _load(builder, _address(builder, *cell), width))
        return _Vector(width)(matrix, types.intp, types.intp), emit

    return intrinsic(define)


load, load_wide = _loader(LANES), _loader(WIDE_LANES)


@intrinsic
def store(_: Any, matrix: Any, row: Any, column: Any, vector: Any) -> Any:
    """Write a vector into a row of a float32 matrix, starting at `column`."""

    def emit(builder: Any, matrix: Any, row: Any, column: Any, vector: Any) -> None:
        _store(builder, _address(builder, matrix, row, column), vector)

    return types.void(matrix, types.intp, types.intp, vector), _emitter(emit)


@intrinsic
def prefetch(_: Any, matrix: Any, row: Any, column: Any) -> Any:
    """Start to fetch `matrix[row, column]` into the processor's cache."""
    emit = _emitter(lambda builder, *cell: _prefetch(builder, _address(builder, *cell)))
    return types.void(matrix, types.intp, types.intp), emit


@intrinsic
def broadcast(_: Any, value: Any) -> Any:
    """Make a vector of LANES copies of a number."""
    return _Vector(LANES)(types.float32), _emitter(_broadcast)


@intrinsic
def sum_lanes(_: Any, vector: Any) -> Any:
    """Sum a vector's values, by adding its halves until one value is left."""

    def emit(builder: Any, vector: Any) -> Any:
        while half := vector.type.count // 2:
            halves = (_shuffle(builder, vector, [*range(at, at + half)]) for at in (0, half))
            vector = builder.fadd(*halves)
        return builder.extract_element(vector, _INT32(0))

    return types.float32(vector), _emitter(emit)


def _elementwise(combine: Callable[[Any, Any, Any], Any]) -> Any:
    """Make an intrinsic that combines a vector with another vector, or with a number."""

    def define(_: Any, left: Any, right: Any) -> Any:
        is_number = not isinstance(right, _Vector)

        def emit(builder: Any, a: Any, b: Any) -> Any:
            return combine(builder, a, _broadcast(builder, b, left.width) if is_number else b)

        return left(left, types.float32 if is_number else left), _emitter(emit)

    return intrinsic(define)


add = _elementwise(lambda builder, a, b: builder.fadd(a, b, flags=_FUSABLE))
add_unfused = _elementwise(lambda builder, a, b: builder.fadd(a, b))  # rounds a product first
subtract = _elementwise(lambda builder, a, b: builder.fsub(a, b, flags=_FUSABLE))
multiply = _elementwise(lambda builder, a, b: builder.fmul(a, b, flags=_FUSABLE))
maximum = _elementwise(lambda builder, a, b: builder.select(builder.fcmp_ordered(">", a, b), a, b))


@intrinsic
def add_rows(
    _: Any, out: Any, row: Any, columns: Any, dense: Any, indices: Any, scales: Any, span: Any
) -> Any:
    """Add `scales[span] @ dense[indices[span], columns]` to `out[row, columns]`.

    `columns` and `span` are (start, stop) pairs, and the columns are whole LANES, up to WIDEST.
    Each width gets a loop of its own, so that all its sums stay in registers.
    """
    per_line = 64 * 8 // dense.dtype.bitwidth
    by_pairs = dense.dtype == types.uint16 and not _HAS_AVX512
    read = _load_evens_first if by_pairs else _load
    order = [*range(0, LANES, 2), *range(1, LANES, 2)] if by_pairs else [*range(LANES)]
    pair = types.UniTuple(types.intp, 2)  # type: ignore[no-untyped-call]

    def emit(builder: Any, *arguments: Any) -> None:
        out, row, columns, dense, indices, scales, span = arguments
        number = row.type
        column, stop, first, last = (
            builder.extract_value(p, n) for p in (columns, span) for n in (0, 1)
        )

        def dense_row(at: Any) -> Any:
            index = builder.load(builder.gep(indices.data, [at]))
            return _address(builder, dense, builder.sext(index, number), column)

        def emit_loop(width: int) -> None:
            offsets = [number(offset) for offset in range(0, width, LANES)]
            targets = [builder.gep(_address(builder, out, row, column), [at]) for at in offsets]
            sums = [
                _variable(builder, _shuffle(builder, _load(builder, at), order)) for at in targets
            ]
            with _loop(builder, first, last) as at:
                soon = builder.add(at, number(_PREFETCH_DISTANCE))
                soon = builder.select(builder.icmp_signed("<", soon, indices.nitems), soon, at)
                for offset in range(0, width, per_line):
                    _prefetch(builder, builder.gep(dense_row(soon), [number(offset)]))
                source = dense_row(at)
                scale = _broadcast(builder, builder.load(builder.gep(scales.data, [at])))
                for offset, total in zip(offsets, sums, strict=True):
                    values = read(builder, builder.gep(source, [offset]))
                    product = builder.fmul(values, scale, flags=_FUSABLE)
                    builder.store(builder.fadd(builder.load(total), product, flags=_FUSABLE), total)
            for target, total in zip(targets, sums, strict=True):
                restored = _shuffle(builder, builder.load(total), np.argsort(order).tolist())
                _store(builder, target, restored)

        asked = builder.sub(stop, column)
        for width in range(LANES, WIDEST + 1, LANES):
            with builder.if_then(builder.icmp_signed("==", asked, number(width))):
                emit_loop(width)

    return types.void(out, types.intp, pair, dense, indices, scales, pair), _emitter(emit)
