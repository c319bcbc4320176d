"""Arrays for kernels. They start on a cache line, so no load of lanes straddles two, and they compile at once."""

from numba import types

from cvicube.jit.internals import allocator

zeros = allocator(types.float64, cleared=True)
empty = allocator(types.float64, cleared=False)
integers = allocator(types.int64, cleared=True)
