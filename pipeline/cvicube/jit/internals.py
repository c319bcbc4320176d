"""All that cvicube uses of Numba's private parts. Each only saves time, and is done without when it is missing."""

import gc
import math
import os
import pickle
import sys
from collections.abc import Callable, Iterator
from contextlib import contextmanager, suppress
from functools import cache
from hashlib import sha256
from typing import Any

import llvmlite
import numba
import numpy as np
from numba import types
from numba.core import cgutils
from numba.extending import intrinsic

from cvicube.jit import cache as disk

_MISSING = (ImportError, AttributeError, TypeError)


def kernel_options() -> dict[str, Any]:
    """Return options of `njit` that make a kernel compile sooner."""
    return _known(no_cfunc_wrapper=True) | _pipeline(is_inlined=False)


def inline_options() -> dict[str, Any]:
    """Return options of `njit` for a function that only kernels call, and that does not allocate."""
    return _known(_nrt=False, no_cpython_wrapper=True, no_cfunc_wrapper=True) | _pipeline(is_inlined=True)


def allocator(dtype: Any, cleared: bool) -> Any:
    """Return a function of lengths for kernels to make arrays with: on a cache line, and quick to compile."""
    try:
        from numba.core.runtime.context import NRTContext

        _ = NRTContext.meminfo_alloc_aligned, NRTContext.meminfo_data, numba.core.base.BaseContext.populate_array
    except _MISSING:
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


def keep_on_disk(dispatcher: Any, identity: str) -> None:
    """Replace Numba's cache, whose index is unsafe to share and which looks only at a file's path and time."""
    with suppress(*_MISSING):
        from numba.core.compiler_lock import global_compiler_lock

        load_or_compile, hooks = dispatcher.compile, dispatcher._cache
        cpu = dispatcher.targetctx.codegen().magic_tuple()

        def name(signature: Any) -> str:
            key = f"{identity} {signature} {cpu} {_toolchain()}"
            return f"{dispatcher.__name__}-{sha256(key.encode()).hexdigest()[:32]}"

        def in_turn(signature: Any) -> Any:
            with global_compiler_lock, disk.turn(name(signature)), _no_garbage_collection():
                return load_or_compile(signature)

        hooks.load_overload = lambda signature, context: _load(name(signature), context)
        hooks.save_overload = lambda signature, compiled: _save(name(signature), compiled)
        dispatcher.compile = in_turn


def _load(name: str, context: Any) -> Any:
    if stored := disk.read(name):
        with suppress(*_MISSING):
            from numba.core.compiler import CompileResult
            from numba.core.runtime import rtsys

            # Numba would first import all that it can compile, SciPy included. Machine code needs only the allocator.
            rtsys.initialize(context)
            return CompileResult._rebuild(context, *pickle.loads(stored))
    _say_compiling()
    return None


def _save(name: str, compiled: Any) -> None:
    with suppress(*_MISSING):
        from numba.core.serialize import dumps

        if not compiled.library.has_dynamic_globals:  # addresses, which hold in this process only
            disk.write(name, dumps(compiled._replace(type_annotation="")._reduce()))


def _toolchain() -> str:
    settings = {name: value for name, value in sorted(os.environ.items()) if name.startswith("NUMBA_")}
    for name in ("NUMBA_CACHE_DIR", "NUMBA_NUM_THREADS", "NUMBA_THREADING_LAYER"):
        settings.pop(name, None)
    return f"{numba.__version__} {llvmlite.__version__} {np.__version__} {settings}"


@cache
def _say_compiling() -> None:
    reuse = "later runs reuse the result" if disk.writable_folder() else "set NUMBA_CACHE_DIR to keep the result"
    print(f"cvicube is compiling for this CPU; {reuse}.", file=sys.stderr, flush=True)


@contextmanager
def _no_garbage_collection() -> Iterator[None]:
    """The compiler makes millions of small objects, and Python would scan them again and again."""
    was_enabled = gc.isenabled()
    gc.disable()
    try:
        yield
    finally:
        if was_enabled:
            gc.enable()


def _known(**options: Any) -> dict[str, Any]:
    try:
        from numba.core.cpu import CPUTargetOptions
    except ImportError:
        return {}
    return {name: value for name, value in options.items() if hasattr(CPUTargetOptions, name)}


@cache
def _pipeline(is_inlined: bool) -> dict[str, Any]:
    """Numba optimises every function twice and makes machine code of it, even one that is then inlined. Do it once."""
    try:
        from numba.core.codegen import JITCodeLibrary
        from numba.core.compiler import Compiler
        from numba.core.cpu import CPUContext

        _ = JITCodeLibrary._finalize_final_module, JITCodeLibrary.enable_object_caching, CPUContext.get_executable
    except _MISSING:
        return {}

    class Kernel(JITCodeLibrary):
        def add_ir_module(self, module: Any) -> None:
            if module.name == "wrapper":  # it only unpacks Python's arguments, yet is often longer than the kernel
                for function in module.functions:
                    if function.blocks:
                        function.attributes.add("noinline")
                        function.attributes.add("optnone")
            super().add_ir_module(module)

        def _optimize_functions(self, module: Any) -> None:
            """The passes over the whole module include these."""

    class Inlined(Kernel):
        def _optimize_final_module(self) -> None:
            """It is optimised where it is inlined."""

        def _finalize_final_module(self) -> None:
            self._finalized = True

    class Pipeline(Compiler):
        def compile_extra(self, function: Callable[..., Any]) -> Any:
            with suppress(*_MISSING):
                context = self.state.targetctx
                library = (Inlined if is_inlined else Kernel)(context.codegen(), function.__qualname__)
                library.enable_object_caching()
                self.state.library = library
                if is_inlined:  # Numba wants a built-in of its own to stand for the code. This one raises if called.
                    context.get_executable = lambda *_: f"{{only kernels can call {function.__name__}}}".format
            return super().compile_extra(function)

    return {"pipeline_class": Pipeline}
