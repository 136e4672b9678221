"""Vectors of `WIDTH` numbers that numba kernels keep in registers.

LLVM will not vectorise a loop that carries sums in each lane or packs survivors together, so the
hot kernels say it themselves. The vectors are LLVM's portable ones, which it
maps to whatever the processor has. Uncompiled, a vector is a NumPy array and each function below is its
own plain definition. Nothing checks bounds: arrays must be C-contiguous and `WIDTH` items must follow `at`.
"""

import math
import operator
import os
import zlib
from collections.abc import Callable
from pathlib import Path
from typing import Any, TypeVar, cast

import numpy as np
from llvmlite import ir
from numba import njit, types
from numba.core.cgutils import alloca_once_value, for_range, get_or_insert_function, true_bit
from numba.core.codegen import get_host_cpu_features
from numba.core.typing.templates import AbstractTemplate, infer_global
from numba.extending import lower_builtin, models, register_model

WIDTH = 64
CACHE_LINE = 64
_EDITION = zlib.crc32(Path(__file__).read_bytes())

F = TypeVar("F", bound=Callable[..., Any])


def kernel(function: F) -> F:
    """Compile and cache a function that uses vectors.

    numba sees only changes to the function's own file, so its name in the cache also tells of this one.
    """
    function.__qualname__ += f"_{_EDITION:08x}"
    return cast(F, njit(nogil=True, cache=True)(function))


class Vector(types.Type):
    def __init__(self, dtype: Any) -> None:
        self.dtype = dtype
        super().__init__(f"Vector({dtype})")


@register_model(Vector)
class _Model(models.PrimitiveModel):
    def __init__(self, manager: Any, vector: Vector) -> None:
        super().__init__(manager, vector, ir.VectorType(manager.lookup(vector.dtype).get_value_type(), WIDTH))


MASK = Vector(types.boolean)


def _compiled(function: Any, takes: tuple[Any, ...], returns: Callable[..., Any], emit: Any) -> None:
    """Teach numba `function`: its type is `returns(*types)`, its code `emit(builder, its type, *values)`."""

    @infer_global(function)
    class Typing(AbstractTemplate):
        def generic(self, args: Any, keywords: Any) -> Any:
            fits = len(args) == len(takes) and all(map(isinstance, args, takes))
            return returns(*args)(*args) if fits else None

    @lower_builtin(function, *takes)
    def lower(context: Any, builder: Any, signature: Any, args: Any) -> Any:
        values = [
            context.make_array(kind)(context, builder, value).data if isinstance(kind, types.Array) else value
            for kind, value in zip(signature.args, args, strict=True)
        ]
        value = emit(builder, context.get_value_type(signature.return_type), *values)
        return context.get_dummy_value() if signature.return_type == types.none else value


def aligned(shape: tuple[int, ...], dtype: Any) -> Any:
    """An empty array that starts on a cache line. A load across two lines costs double."""
    raw = np.empty(math.prod(shape) * np.dtype(dtype).itemsize + CACHE_LINE, np.uint8)
    return raw[-raw.ctypes.data % CACHE_LINE :][: len(raw) - CACHE_LINE].view(dtype).reshape(shape)


def load(array: Any, at: int) -> Any:
    """The items from flat position `at`."""
    return array.reshape(-1)[at : at + WIDTH].copy()


def store(array: Any, at: int, vector: Any) -> None:
    array.reshape(-1)[at : at + WIDTH] = vector


def store_where(array: Any, at: int, vector: Any, mask: Any) -> None:
    """Store the chosen lanes side by side."""
    array.reshape(-1)[at : at + mask.sum()] = vector[mask]


def splat(value: Any) -> Any:
    """`value` in every lane, in its own type."""
    return np.full(WIDTH, value)


def where(mask: Any, chosen: Any, otherwise: Any) -> Any:
    return np.where(mask, chosen, otherwise)


def float_bits(vector: Any) -> Any:
    """The bits of each lane as a float64. They sort as non-negative floats do."""
    return vector.astype(np.float64).view(np.int64)


def count(mask: Any) -> int:
    return int(mask.sum())


def total(vector: Any) -> Any:
    """The sum of the lanes of a float vector."""
    return vector.sum()


def _address(builder: Any, data: Any, at: Any, vector: Any) -> Any:
    return builder.bitcast(builder.gep(data, [at]), vector.as_pointer())


def _call(builder: Any, name: str, returns: Any, *args: Any) -> Any:
    kind = ir.FunctionType(returns, [arg.type for arg in args])
    return builder.call(get_or_insert_function(builder.module, kind, name), args)


def _load(builder: Any, kind: Any, data: Any, at: Any) -> Any:
    return builder.load(_address(builder, data, at, kind), align=1)


def _store(builder: Any, _: Any, data: Any, at: Any, vector: Any) -> None:
    builder.store(vector, _address(builder, data, at, vector.type), align=1)


def _store_where(builder: Any, _: Any, data: Any, at: Any, vector: Any, mask: Any) -> None:
    name = f"llvm.masked.compressstore.v{WIDTH}{vector.type.element.intrinsic_name}"
    _call(builder, name, ir.VoidType(), vector, builder.gep(data, [at]), mask)


def _store_lane_by_lane(builder: Any, _: Any, data: Any, at: Any, vector: Any, mask: Any) -> None:
    """Without AVX-512, LLVM tests every lane with a branch of its own. Visit only the chosen ones."""
    lanes = alloca_once_value(builder, vector)
    bits = alloca_once_value(builder, builder.bitcast(mask, ir.IntType(WIDTH)))
    with for_range(builder, _count(builder, ir.IntType(WIDTH), mask)) as loop:
        left = builder.load(bits)
        lane = builder.gep(builder.bitcast(lanes, data.type), [builder.cttz(left, true_bit)])
        builder.store(builder.load(lane), builder.gep(data, [builder.add(at, loop.index)]))
        builder.store(builder.and_(left, builder.sub(left, left.type(1))), bits)


def _splat(builder: Any, kind: Any, value: Any) -> Any:
    first = builder.insert_element(kind(ir.Undefined), value, ir.IntType(32)(0))
    return builder.shuffle_vector(first, first, ir.VectorType(ir.IntType(32), WIDTH)(None))


def _float_bits(builder: Any, kind: Any, vector: Any) -> Any:
    return builder.bitcast(builder.fpext(vector, ir.VectorType(ir.DoubleType(), WIDTH)), kind)


def _count(builder: Any, kind: Any, mask: Any) -> Any:
    return builder.ctpop(builder.bitcast(mask, kind))


def _total(builder: Any, kind: Any, vector: Any) -> Any:
    result = _call(builder, f"llvm.vector.reduce.fadd.v{WIDTH}{kind.intrinsic_name}", kind, kind(0), vector)
    result.fastmath.add("reassoc")
    return result


_PACKS = "+avx512f" in os.environ.get("NUMBA_CPU_FEATURES", get_host_cpu_features())
_PLACE = (types.Array, types.Integer)
_compiled(load, _PLACE, lambda array, at: Vector(array.dtype), _load)
_compiled(store, (*_PLACE, Vector), lambda *_: types.none, _store)
_compiled(
    store_where,
    (*_PLACE, Vector, Vector),
    lambda *_: types.none,
    _store_where if _PACKS else _store_lane_by_lane,
)
_compiled(splat, (types.Number,), lambda value: Vector(types.unliteral(value)), _splat)
_compiled(where, (Vector,) * 3, lambda mask, a, b: a, lambda builder, _, *args: builder.select(*args))
_compiled(float_bits, (Vector,), lambda _: Vector(types.int64), _float_bits)
_compiled(count, (Vector,), lambda _: types.int64, _count)
_compiled(total, (Vector,), lambda vector: vector.dtype, _total)


def _arithmetic(function: Any, name: str) -> None:
    def emit(builder: Any, kind: Any, a: Any, b: Any) -> Any:
        if isinstance(kind.element, ir.IntType):
            return getattr(builder, name)(a, b)
        return getattr(builder, f"f{name}")(a, b, flags=["contract"])

    _compiled(function, (Vector, Vector), lambda a, b: a, emit)


def _comparison(function: Any, sign: str) -> None:
    def emit(builder: Any, _: Any, a: Any, b: Any) -> Any:
        whole = isinstance(a.type.element, ir.IntType)
        return (builder.icmp_signed if whole else builder.fcmp_ordered)(sign, a, b)

    _compiled(function, (Vector, Vector), lambda a, b: MASK, emit)


for _name in ("add", "sub", "mul", "and_", "or_"):
    _arithmetic(getattr(operator, _name), _name)
_comparison(operator.lt, "<")
_comparison(operator.le, "<=")
