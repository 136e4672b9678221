"""Vectors of `WIDTH` numbers that numba kernels keep in registers.

LLVM will not vectorise a loop that carries sums in each lane or packs survivors together, so the two
hot kernels say it themselves, ten to forty times faster. The vectors are LLVM's portable ones, which it
maps to whatever the processor has. Uncompiled, a vector is a NumPy array and each function below is its
own plain definition. Nothing checks bounds: arrays must be C-contiguous and `WIDTH` items must follow `at`.
"""

import operator
from collections.abc import Callable
from typing import Any

import numpy as np
from llvmlite import ir
from numba import types
from numba.core.cgutils import get_or_insert_function
from numba.extending import lower_builtin, models, register_model, type_callable

WIDTH = 64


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
    """Teach numba `function`: `returns(*types)` is its type, `emit(builder, result type, *values)` its code."""

    def result(*args: Any) -> Any:
        return returns(*args) if all(map(isinstance, args, takes)) else None

    typers = {1: lambda a: result(a), 2: lambda a, b: result(a, b), 3: lambda a, b, c: result(a, b, c)}
    typers[4] = lambda a, b, c, d: result(a, b, c, d)
    type_callable(function)(lambda context: typers[len(takes)])

    @lower_builtin(function, *takes)
    def lower(context: Any, builder: Any, signature: Any, args: Any) -> Any:
        values = [
            context.make_array(kind)(context, builder, value).data if isinstance(kind, types.Array) else value
            for kind, value in zip(signature.args, args, strict=True)
        ]
        value = emit(builder, context.get_value_type(signature.return_type), *values)
        return context.get_dummy_value() if signature.return_type == types.none else value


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


_PLACE = (types.Array, types.Integer)
_compiled(load, _PLACE, lambda array, at: Vector(array.dtype), _load)
_compiled(store, (*_PLACE, Vector), lambda *_: types.none, _store)
_compiled(store_where, (*_PLACE, Vector, Vector), lambda *_: types.none, _store_where)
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

    _compiled(function, (Vector, Vector), lambda a, b: a if a == b else None, emit)


def _comparison(function: Any, sign: str) -> None:
    def emit(builder: Any, _: Any, a: Any, b: Any) -> Any:
        whole = isinstance(a.type.element, ir.IntType)
        return (builder.icmp_signed if whole else builder.fcmp_ordered)(sign, a, b)

    _compiled(function, (Vector, Vector), lambda a, b: MASK if a == b else None, emit)


for _name in ("add", "sub", "mul", "and_", "or_"):
    _arithmetic(getattr(operator, _name), _name)
_comparison(operator.lt, "<")
_comparison(operator.le, "<=")
