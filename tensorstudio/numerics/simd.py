"""Compiled kernels, and a vector of floats for their inner loops.

On matrices as small as a group of patches, a call to BLAS costs more than its arithmetic, and numba's
own loops do not keep sums in registers. LLVM lowers these vectors to whatever the processor has.
They add, subtract, multiply and divide. Positions count floats from an array's start, and are not checked.
"""

import math
import operator
from collections.abc import Callable
from contextlib import suppress
from typing import Any

import numba
import numpy as np
from llvmlite import ir
from numba import types
from numba.core import cgutils
from numba.core.registry import cpu_target
from numba.extending import intrinsic, lower_builtin, models, register_jitable, register_model, type_callable

from tensorstudio.data.dataset import Array

# These are the features that numba keys its cache by, so a cached kernel always has the present width.
_AVX512 = "+avx512f" in cpu_target.target_context.codegen().magic_tuple()[2]
LANES = 16 if _AVX512 else 8  # Any wider, and the sums of a panel no longer fit in the registers.
_FLOATS = ir.VectorType(ir.FloatType(), LANES)
_LINE = 16  # Floats in a line of the cache.
_INDEX = ir.IntType(32)
_INTEGERS = ir.VectorType(_INDEX, LANES)
_primitive: Callable[..., Any] = intrinsic  # Its own annotations count the typing context as an argument.


def kernel(function: Callable[..., Any]) -> Any:
    """Compile on first use, to run without the GIL.

    There is no fastmath. With it each copy of a kernel that is linked into another may round in its own way,
    and which copy runs depends on whether it was compiled just now or came from the cache.
    """
    compiled = numba.njit(nogil=True, error_model="numpy")(function)
    # The cache goes beside the source, or else in the user's folder. With neither, every process compiles.
    with suppress(RuntimeError):
        compiled.enable_caching()
    return compiled


def routine(function: Callable[..., Any]) -> Any:
    """Compile a part of a kernel, which only kernels can call, and which makes no arrays.

    It counts no references to its arguments. On a small group that would cost as much as the arithmetic.
    """
    return register_jitable(error_model="numpy", _nrt=False)(function)


def inlined(function: Callable[..., Any]) -> Any:
    """As `routine`, for one that takes or returns vectors, which must stay in their registers."""
    return register_jitable(error_model="numpy", _nrt=False, forceinline=True)(function)


@routine
def padded(count: int) -> int:
    """Round up to whole vectors."""
    return (count + LANES - 1) // LANES * LANES


def scratch(*shape: int, zeroed: bool = True) -> Array:
    """Return floats that begin on a cache line, and that a vector may overrun."""
    size = math.prod(shape)
    floats = (np.zeros if zeroed else np.empty)(size + 2 * _LINE, np.float32)
    return floats[-floats.ctypes.data // 4 % _LINE :][:size].reshape(shape)


def with_room(array: Array) -> Array:
    """Return floats that a vector may be read beyond: the array itself if it is `scratch`, or else a copy."""
    owner = array.base
    if (
        isinstance(owner, np.ndarray)
        and all(each.dtype == np.float32 and each.flags.carray for each in (array, owner))
        and owner.ctypes.data + owner.nbytes >= array.ctypes.data + array.nbytes + 4 * LANES
    ):
        return array
    copy = scratch(*array.shape, zeroed=False)
    copy[...] = array
    return copy


class _Vector(types.Type):
    pass


_VECTOR = _Vector("vector")
register_model(_Vector)(lambda manager, kind: models.PrimitiveModel(manager, kind, _FLOATS))


def _repeated(builder: Any, number: Any) -> Any:
    blank = ir.Constant(ir.VectorType(number.type, LANES), ir.Undefined)
    first = builder.insert_element(blank, number, _INDEX(0))
    return builder.shuffle_vector(first, blank, ir.Constant(_INTEGERS, None))


def _address(context: Any, builder: Any, signature: Any, arguments: Any) -> Any:
    return builder.gep(
        context.make_array(signature.args[0])(context, builder, arguments[0]).data, [arguments[1]]
    )


def _first_lanes(builder: Any, count: Any) -> Any:
    lanes = ir.Constant(_INTEGERS, list(range(LANES)))
    return builder.icmp_signed("<", lanes, _repeated(builder, builder.trunc(count, _INDEX)))


def _call(builder: Any, name: str, returns: Any, *arguments: Any) -> Any:
    kind = ir.FunctionType(returns, [argument.type for argument in arguments])
    return builder.call(cgutils.get_or_insert_function(builder.module, kind, name), arguments)


def _store_masked(builder: Any, address: Any, count: Any, vector: Any) -> None:
    target, lanes = builder.bitcast(address, _FLOATS.as_pointer()), _first_lanes(builder, count)
    _call(builder, f"llvm.masked.store.v{LANES}f32.p0", ir.VoidType(), vector, target, _INDEX(4), lanes)


def _store_in_pieces(builder: Any, address: Any, count: Any, vector: Any) -> None:
    """Write the whole vector, or a piece for each bit of the count. Only AVX-512 masks a store cheaply."""
    with builder.if_else(builder.icmp_signed(">=", count, count.type(LANES))) as (whole, part):
        with whole:
            builder.store(vector, builder.bitcast(address, _FLOATS.as_pointer()), align=4)
        with part:
            floats = builder.bitcast(cgutils.alloca_once_value(builder, vector), address.type)
            for piece in (4, 2, 1):
                with builder.if_then(cgutils.is_true(builder, builder.and_(count, count.type(piece)))):
                    done = builder.and_(count, count.type(-2 * piece))
                    target, source = builder.gep(address, [done]), builder.gep(floats, [done])
                    cgutils.raw_memcpy(builder, target, source, count.type(piece), 4)


@_primitive
def broadcast(_: Any, number: Any) -> Any:
    """Return a number in every lane."""
    return _VECTOR(types.float32), lambda _, builder, __, arguments: _repeated(builder, arguments[0])


@_primitive
def broadcast_at(_: Any, array: Any, at: Any) -> Any:
    """Return the float at a position in every lane."""

    def generate(context: Any, builder: Any, signature: Any, arguments: Any) -> Any:
        return _repeated(builder, builder.load(_address(context, builder, signature, arguments)))

    return _VECTOR(array, types.intp), generate


@_primitive
def load(_: Any, array: Any, at: Any, count: Any) -> Any:
    """Return up to `count` floats from a position on, and zeros in the other lanes."""

    def generate(context: Any, builder: Any, signature: Any, arguments: Any) -> Any:
        address = builder.bitcast(_address(context, builder, signature, arguments), _FLOATS.as_pointer())
        lanes, zeros = _first_lanes(builder, arguments[2]), ir.Constant(_FLOATS, None)
        masked = f"llvm.masked.load.v{LANES}f32.p0", _FLOATS, address, _INDEX(4), lanes, zeros
        if _AVX512:
            return _call(builder, *masked)
        # Without AVX a mask is a branch for each lane, so a whole vector goes round it.
        loaded, count = cgutils.alloca_once(builder, _FLOATS), arguments[2]
        with builder.if_else(builder.icmp_signed(">=", count, count.type(LANES))) as (whole, part):
            with whole:
                builder.store(builder.load(address, align=4), loaded)
            with part:
                builder.store(_call(builder, *masked), loaded)
        return builder.load(loaded)

    return _VECTOR(array, types.intp, types.intp), generate


@_primitive
def store(_: Any, array: Any, at: Any, count: Any, vector: Any) -> Any:
    """Write up to `count` lanes from a position on."""

    def generate(context: Any, builder: Any, signature: Any, arguments: Any) -> None:
        write = _store_masked if _AVX512 else _store_in_pieces
        write(builder, _address(context, builder, signature, arguments), *arguments[2:])

    return types.void(array, types.intp, types.intp, _VECTOR), generate


@_primitive
def summed(_: Any, vector: Any) -> Any:
    """Return the sum of the lanes."""

    def generate(_: Any, builder: Any, __: Any, arguments: Any) -> Any:
        total = arguments[0]
        for bit in range(LANES.bit_length() - 1):
            others = ir.Constant(_INTEGERS, [lane ^ 1 << bit for lane in range(LANES)])
            total = builder.fadd(total, builder.shuffle_vector(total, total, others))
        return builder.extract_element(total, _INDEX(0))

    return types.float32(_VECTOR), generate


def _at_most(context: Any, builder: Any, signature: Any, arguments: Any) -> tuple[Any, Any, Any]:
    """Return a vector of integers, which of them are within a limit, and how many."""
    address = builder.bitcast(_address(context, builder, signature, arguments), _INTEGERS.as_pointer())
    integers, bits = builder.load(address, align=4), ir.IntType(LANES)
    marks = builder.icmp_signed("<=", integers, _repeated(builder, builder.trunc(arguments[2], _INDEX)))
    return integers, marks, builder.zext(builder.ctpop(builder.bitcast(marks, bits)), arguments[1].type)


@_primitive
def count_at_most(_: Any, array: Any, at: Any, limit: Any) -> Any:
    """Count how many of the `LANES` int32 from a position on are at most a limit."""
    return types.intp(array, types.intp, types.intp), lambda *call: _at_most(*call)[2]


@_primitive
def keep_at_most(_: Any, array: Any, at: Any, limit: Any, target: Any, to: Any) -> Any:
    """As `count_at_most`, and write those side by side in a target, which needs room for all `LANES`."""

    def generate(context: Any, builder: Any, signature: Any, arguments: Any) -> Any:
        integers, marks, count = _at_most(context, builder, signature, arguments)
        address = _address(context, builder, signature, arguments[3:])
        if _AVX512:
            _call(builder, f"llvm.masked.compressstore.v{LANES}i32", ir.VoidType(), integers, address, marks)
            return count
        for lane in map(_INDEX, range(LANES)):  # Elsewhere that would be a branch for each lane.
            builder.store(builder.extract_element(integers, lane), address)
            address = builder.gep(address, [builder.zext(builder.extract_element(marks, lane), _INDEX)])
        return count

    return types.intp(array, types.intp, types.intp, array, types.intp), generate


@_primitive
def transpose(_: Any, source: Any, at: Any, stride: Any, target: Any, to: Any, target_stride: Any) -> Any:
    """Copy a square of `LANES` rows, which lie a stride apart, so that they become its columns."""

    def generate(context: Any, builder: Any, signature: Any, arguments: Any) -> None:
        def rows(array: Any, start: Any, step: Any) -> list[Any]:
            first = _address(context, builder, signature, (array, start))
            starts = (builder.gep(first, [builder.mul(step, step.type(row))]) for row in range(LANES))
            return [builder.bitcast(each, _FLOATS.as_pointer()) for each in starts]

        vectors = [builder.load(each, align=4) for each in rows(*arguments[:3])]
        zipped = np.arange(2 * LANES).reshape(2, 2, -1).transpose(1, 2, 0).reshape(2, -1).tolist()
        halves = [ir.Constant(_INTEGERS, each) for each in zipped]
        for _ in range(LANES.bit_length() - 1):
            pairs = zip(vectors, vectors[LANES // 2 :], strict=False)
            vectors = [builder.shuffle_vector(*pair, half) for pair in pairs for half in halves]
        for vector, address in zip(vectors, rows(*arguments[3:]), strict=True):
            builder.store(vector, address, align=4)

    return types.void(source, types.intp, types.intp, source, types.intp, types.intp), generate


def _define(operation: Callable[..., Any], instruction: str) -> None:
    def generate(_: Any, builder: Any, __: Any, arguments: Any) -> Any:
        return getattr(builder, instruction)(*arguments, flags=["contract"])

    @type_callable(operation)
    def typing(_: Any) -> Any:
        return lambda left, right: _VECTOR if left == right == _VECTOR else None

    lower_builtin(operation, _Vector, _Vector)(generate)


_define(operator.add, "fadd")
_define(operator.sub, "fsub")
_define(operator.mul, "fmul")
_define(operator.truediv, "fdiv")
