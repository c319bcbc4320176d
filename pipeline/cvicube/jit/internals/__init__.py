"""All that cvicube uses of Numba's private parts. Each only saves time, and is done without when it is missing."""

from typing import Any

from cvicube.jit.internals.allocation import allocator
from cvicube.jit.internals.caching import keep_on_disk

__all__ = ["INLINE_OPTIONS", "KERNEL_OPTIONS", "allocator", "keep_on_disk"]

# Options of `njit` that make a kernel compile sooner, and those for a part of one, which does not allocate.
KERNEL_OPTIONS: dict[str, Any] = {}
INLINE_OPTIONS: dict[str, Any] = {}

try:
    from numba.core.cpu import CPUTargetOptions

    from cvicube.jit.internals.compiler import InlinedCompiler, KernelCompiler

    _ = CPUTargetOptions.no_cfunc_wrapper, CPUTargetOptions.no_cpython_wrapper, CPUTargetOptions._nrt
except (ImportError, AttributeError, TypeError):
    pass
else:
    KERNEL_OPTIONS = {"pipeline_class": KernelCompiler, "no_cfunc_wrapper": True}
    INLINE_OPTIONS = KERNEL_OPTIONS | {"pipeline_class": InlinedCompiler, "no_cpython_wrapper": True, "_nrt": False}
