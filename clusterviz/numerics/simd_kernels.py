"""Numba intrinsics for SIMD vectors of 16 float32 or float64 values.

The compiler vectorizes plain loops, but keeps their accumulators in memory. These vectors stay in
registers, which fast matrix multiplication requires. LLVM lowers them for any processor.
"""

from collections.abc import Callable
from typing import Any

from llvmlite import ir
from numba import types
from numba.core import cgutils
from numba.extending import intrinsic, models, register_model

LANE_COUNT = 16
_LLVM_FLOAT32_VECTOR = ir.VectorType(ir.FloatType(), LANE_COUNT)


class _VectorType(types.Type):  # type: ignore[misc]
    """The Numba type of a vector of `LANE_COUNT` elements."""

    def __init__(self, element_type: Any) -> None:
        super().__init__(f"lanes of {element_type}")
        self.llvm_type = ir.VectorType(element_type, LANE_COUNT)


_FLOAT32_VECTOR = _VectorType(ir.FloatType())
_FLOAT64_VECTOR = _VectorType(ir.DoubleType())
register_model(_VectorType)(
    lambda manager, vector_type: models.PrimitiveModel(manager, vector_type, vector_type.llvm_type)
)
_IntrinsicDefinition = tuple[Any, Callable[..., Any]]  # a signature and a code generator


def _define_intrinsic(function: Callable[..., _IntrinsicDefinition]) -> Callable[..., Any]:
    return intrinsic(function)  # type: ignore[no-any-return]


def _emit_vector_pointer(context: Any, builder: Any, signature: Any, arguments: Any) -> Any:
    array_type = signature.args[0]
    data_pointer = context.make_array(array_type)(context, builder, arguments[0]).data
    vector_type = ir.VectorType(context.get_data_type(array_type.dtype), LANE_COUNT)
    return builder.bitcast(builder.gep(data_pointer, [arguments[1]]), vector_type.as_pointer())


@_define_intrinsic
def load_vector(_: Any, array: Any, start: Any) -> _IntrinsicDefinition:
    """Load a vector from flat index `start` of the C-ordered `array`. int32 becomes float32."""

    def generate_code(context: Any, builder: Any, signature: Any, arguments: Any) -> Any:
        loaded = builder.load(_emit_vector_pointer(context, builder, signature, arguments), align=4)
        return (
            builder.sitofp(loaded, _LLVM_FLOAT32_VECTOR) if array.dtype == types.int32 else loaded
        )

    vector_type = _FLOAT64_VECTOR if array.dtype == types.float64 else _FLOAT32_VECTOR
    return vector_type(array, types.intp), generate_code


@_define_intrinsic
def store_vector(_: Any, array: Any, start: Any, vector: Any) -> _IntrinsicDefinition:
    """Store `vector` at flat index `start` of the C-ordered `array`."""

    def generate_code(context: Any, builder: Any, signature: Any, arguments: Any) -> None:
        builder.store(
            arguments[2], _emit_vector_pointer(context, builder, signature, arguments), align=4
        )

    return types.void(array, types.intp, vector), generate_code


@_define_intrinsic
def broadcast_scalar(_: Any, value: Any) -> _IntrinsicDefinition:
    """Return a float32 vector with `value` in every lane."""

    def generate_code(context: Any, builder: Any, signature: Any, arguments: Any) -> Any:
        seed_vector = builder.insert_element(
            _LLVM_FLOAT32_VECTOR(None), arguments[0], cgutils.int32_t(0)
        )
        return builder.shuffle_vector(
            seed_vector, seed_vector, ir.VectorType(cgutils.int32_t, LANE_COUNT)(None)
        )

    return _FLOAT32_VECTOR(types.float32), generate_code


@_define_intrinsic
def multiply_add(_: Any, accumulator: Any, left: Any, right: Any) -> _IntrinsicDefinition:
    """Return `accumulator + left * right`, as a fused multiply-add where available."""

    def generate_code(context: Any, builder: Any, signature: Any, arguments: Any) -> Any:
        product = builder.fmul(*arguments[1:], flags=["contract"])
        return builder.fadd(arguments[0], product, flags=["contract"])

    return _FLOAT32_VECTOR(_FLOAT32_VECTOR, _FLOAT32_VECTOR, _FLOAT32_VECTOR), generate_code


@_define_intrinsic
def select_if_less(
    _: Any, left: Any, right: Any, if_true: Any, if_false: Any
) -> _IntrinsicDefinition:
    """Return `if_true` in the lanes where `left < right`, and `if_false` in the others."""

    def generate_code(context: Any, builder: Any, signature: Any, arguments: Any) -> Any:
        return builder.select(builder.fcmp_ordered("<", *arguments[:2]), *arguments[2:])

    return if_true(left, left, if_true, if_true), generate_code


@_define_intrinsic
def compute_vector_sqrt(_: Any, vector: Any) -> _IntrinsicDefinition:
    """Return the square root of each lane of the float32 `vector`."""

    def generate_code(context: Any, builder: Any, signature: Any, arguments: Any) -> Any:
        function_type = ir.FunctionType(_LLVM_FLOAT32_VECTOR, [_LLVM_FLOAT32_VECTOR])
        name = f"llvm.sqrt.v{LANE_COUNT}f32"
        return builder.call(
            cgutils.get_or_insert_function(builder.module, function_type, name), arguments
        )

    return _FLOAT32_VECTOR(_FLOAT32_VECTOR), generate_code


@_define_intrinsic
def reduce_min(_: Any, vector: Any) -> _IntrinsicDefinition:
    """Return the minimum of the lanes of `vector`, which must not contain NaN."""

    def generate_code(context: Any, builder: Any, signature: Any, arguments: Any) -> Any:
        function_type = ir.FunctionType(ir.FloatType(), [_LLVM_FLOAT32_VECTOR])
        name = f"llvm.vector.reduce.fmin.v{LANE_COUNT}f32"
        function = cgutils.get_or_insert_function(builder.module, function_type, name)
        return builder.call(function, arguments, fastmath=["nnan", "nsz"])

    return types.float32(_FLOAT32_VECTOR), generate_code
