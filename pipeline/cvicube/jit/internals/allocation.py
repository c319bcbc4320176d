"""Making an array inside a kernel."""

import math
from typing import Any

import numba
import numpy as np
from numba import types
from numba.core import cgutils
from numba.extending import intrinsic


def allocator(dtype: Any, cleared: bool) -> Any:
    """Return a function of lengths for kernels to make arrays with: on a cache line, and quick to compile."""
    try:
        from numba.core.runtime.context import NRTContext

        _ = NRTContext.meminfo_alloc_aligned, NRTContext.meminfo_data, numba.core.base.BaseContext.populate_array
    except (ImportError, AttributeError):
        return numba.njit(lambda *lengths: np.zeros(lengths, dtype))

    def allocate(_: Any, *lengths: Any) -> Any:
        kind = types.Array(dtype, len(lengths), "C")

        def generate(context: Any, builder: Any, signature: Any, values: Any) -> Any:
            parts = zip(cgutils.unpack_tuple(builder, values[0]), signature.args[0], strict=True)
            shape = [context.cast(builder, length, its_kind, types.intp) for length, its_kind in parts]
            spans = [context.get_constant(types.intp, math.ceil(dtype.bitwidth / 8))]
            for length in reversed(shape):
                spans.insert(0, builder.mul(spans[0], length))
            memory = context.nrt.meminfo_alloc_aligned(builder, spans[0], 64)
            array = context.make_array(kind)(context, builder)
            data = builder.bitcast(context.nrt.meminfo_data(builder, memory), array.data.type)
            if cleared:
                cgutils.memset(builder, data, spans[0], 0)
            context.populate_array(array, data=data, shape=shape, strides=spans[1:], itemsize=spans[-1], meminfo=memory)
            return array._getvalue()

        return kind(types.StarArgTuple.from_types(lengths)), generate

    return intrinsic(allocate)
