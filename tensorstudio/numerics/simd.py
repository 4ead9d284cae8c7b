"""Compiled kernels, and a vector of floats for their inner loops.

On matrices as small as a group of patches, a call to BLAS costs more than its arithmetic, and numba's
own loops do not keep sums in registers. LLVM lowers these vectors to whatever the processor has.
They add, subtract and multiply. Positions count floats from an array's start, and are not checked.
"""

import operator
from collections.abc import Callable
from contextlib import suppress
from typing import Any

import numba
from llvmlite import ir
from numba import types
from numba.core import cgutils
from numba.core.registry import cpu_target
from numba.extending import intrinsic, lower_builtin, models, register_model, type_callable

# These are the features that numba keys its cache by, so a cached kernel always has the present width.
_AVX512 = "+avx512f" in cpu_target.target_context.codegen().magic_tuple()[2]
LANES = 16 if _AVX512 else 8  # Any wider, and the sums of a panel no longer fit in the registers.
_FLOATS = ir.VectorType(ir.FloatType(), LANES)
_INDEX = ir.IntType(32)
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


class _Vector(types.Type):
    pass


_VECTOR = _Vector("vector")
register_model(_Vector)(lambda manager, kind: models.PrimitiveModel(manager, kind, _FLOATS))


def _repeated(builder: Any, number: Any) -> Any:
    blank = ir.Constant(ir.VectorType(number.type, LANES), ir.Undefined)
    first = builder.insert_element(blank, number, _INDEX(0))
    return builder.shuffle_vector(first, blank, ir.Constant(ir.VectorType(_INDEX, LANES), None))


def _address(context: Any, builder: Any, signature: Any, arguments: Any) -> Any:
    return builder.gep(
        context.make_array(signature.args[0])(context, builder, arguments[0]).data, [arguments[1]]
    )


def _first_lanes(builder: Any, count: Any) -> Any:
    lanes = ir.Constant(ir.VectorType(_INDEX, LANES), list(range(LANES)))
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
        return _call(builder, f"llvm.masked.load.v{LANES}f32.p0", _FLOATS, address, _INDEX(4), lanes, zeros)

    return _VECTOR(array, types.intp, types.intp), generate


@_primitive
def store(_: Any, array: Any, at: Any, count: Any, vector: Any) -> Any:
    """Write up to `count` lanes from a position on."""

    def generate(context: Any, builder: Any, signature: Any, arguments: Any) -> None:
        write = _store_masked if _AVX512 else _store_in_pieces
        write(builder, _address(context, builder, signature, arguments), *arguments[2:])

    return types.void(array, types.intp, types.intp, _VECTOR), generate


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
