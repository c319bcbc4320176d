"""Loading and saving a kernel's machine code."""

import gc
import os
import pickle
import sys
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from functools import cache
from hashlib import sha256
from typing import Any

import llvmlite
import numba
import numpy as np

from cvicube.jit import cache as disk

_MISSING = (ImportError, AttributeError, TypeError)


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
        if not gc.get_freeze_count():  # this counts them as old, so they are not all scanned at once now
            gc.freeze()
            gc.unfreeze()
        if was_enabled:
            gc.enable()
