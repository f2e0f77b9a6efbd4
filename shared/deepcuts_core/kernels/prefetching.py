"""Asks the CPU for memory that a kernel will read soon, so that it waits for many reads at once."""

from typing import Any

from llvmlite import ir
from numba import types
from numba.core import cgutils
from numba.extending import intrinsic
from numpy.typing import NDArray

from deepcuts_core.kernels.jit import kernel

_READ, _KEEP_CLOSE, _DATA = 0, 3, 1
_LINE_BYTES = 64


def _prefetch(context: Any, array: Any, place: Any) -> Any:
    """`prefetch(array, place)`, with a place in the flattened array. One out of range does no harm."""

    def generate(target: Any, builder: Any, signature: Any, arguments: Any) -> None:
        data = target.make_array(array)(target, builder, arguments[0]).data
        address = builder.bitcast(builder.gep(data, [arguments[1]]), cgutils.voidptr_t)
        kind = ir.FunctionType(ir.VoidType(), [cgutils.voidptr_t, *[cgutils.int32_t] * 3])
        hint = cgutils.get_or_insert_function(builder.module, kind, "llvm.prefetch.p0")
        builder.call(hint, [address, *map(cgutils.int32_t, (_READ, _KEEP_CLOSE, _DATA))])

    return types.void(array, types.intp), generate


prefetch = intrinsic(_prefetch)


@kernel
def prefetch_run(array: NDArray[Any], start: int, stop: int) -> None:
    for place in range(start, stop, _LINE_BYTES // array.itemsize):
        prefetch(array, place)
    prefetch(array, stop - 1)
