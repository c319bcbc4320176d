"""Where an item of an array lies in memory, for code that writes LLVM instructions."""

from typing import Any

from numba import types
from numba.core import cgutils


def address(context: Any, builder: Any, kind: Any, array: Any, index_kinds: Any, index: list[Any]) -> Any:
    """Return where an item, or a part, of a C-contiguous array starts. No index counts from the end."""
    model = context.data_model_manager[kind]
    indices = [context.cast(builder, *pair, types.intp) for pair in zip(index, index_kinds, strict=True)]
    if context.enable_boundscheck:
        for axis, i in enumerate(indices):
            cgutils.do_boundscheck(context, builder, i, builder.extract_value(model.get(builder, array, "shape"), axis))
    offset = indices[0]
    for axis in range(1, kind.ndim):
        offset = builder.mul(offset, builder.extract_value(model.get(builder, array, "shape"), axis), flags=["nsw"])
        offset = builder.add(offset, indices[axis], flags=["nsw"]) if axis < len(indices) else offset
    return builder.gep(model.get(builder, array, "data"), [offset], inbounds=True)
