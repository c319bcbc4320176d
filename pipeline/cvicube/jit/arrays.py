"""Arrays for kernels. They start on a cache line, so no load of lanes straddles two, and they compile at once."""

import math
from typing import Any

from numba import types
from numba.core import cgutils
from numba.extending import intrinsic


def _allocator(dtype: Any, cleared: bool) -> Any:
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


zeros = _allocator(types.float64, cleared=True)
empty = _allocator(types.float64, cleared=False)
integers = _allocator(types.int64, cleared=True)
