"""The array types in signatures, and the test for a sparse one."""

from typing import Any

import numpy as np
from numpy.typing import NDArray

Floats = NDArray[np.floating[Any]]  # always float64; NumPy's stubs often lose the width
Ints = NDArray[np.int64]
Bools = NDArray[np.bool_]
Seeds = NDArray[np.uint64]


def is_sparse(X: Any) -> bool:
    """Like SciPy's `issparse`, without the import."""
    return hasattr(X, "tocsr")
