"""How hot loops are compiled: one policy, one cache, and the building blocks that kernels share.

A kernel may call what is in this folder or in its own file, and nothing else: Numba would not notice a change there.
It never counts an index from the end. `NUMBA_BOUNDSCHECK=1` makes that an error, like any index out of range.
"""

from cvicube.jit.policy import inline, kernel
from cvicube.jit.threads import in_parallel, threads

__all__ = ["in_parallel", "inline", "kernel", "threads"]
