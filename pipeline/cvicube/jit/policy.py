"""The two decorators for compiled code, and where their machine code is kept."""

import os
import sys
import tempfile
from collections.abc import Callable
from functools import cache
from hashlib import sha256
from pathlib import Path
from typing import Any, TypeVar, cast

import numba
from llvmlite.binding import get_host_cpu_features
from numba.core.compiler_lock import global_compiler_lock
from numba.core.runtime import rtsys

Function = TypeVar("Function", bound=Callable[..., Any])


def kernel(function: Function) -> Function:
    """Compile an arrays-in, arrays-out function on first use. It is cached on disk and releases the GIL."""
    dispatcher: Any = numba.njit(function, nogil=True, error_model="numpy")
    theirs = vars(numba.config)["CACHE_DIR"]
    vars(numba.config)["CACHE_DIR"] = str(cache_folder())
    try:
        dispatcher.enable_caching()
    finally:
        vars(numba.config)["CACHE_DIR"] = theirs
    load_or_compile, compile_anew = dispatcher.compile, dispatcher._compiler.compile

    def locked(signature: Any) -> Any:
        from filelock import FileLock

        # Numba's cache index has no lock. This one also lets a hundred workers compile once between them.
        with global_compiler_lock, FileLock(cache_folder() / f"{function.__name__}.lock", is_singleton=True):
            return load_or_compile(signature)

    def announced(*arguments: Any) -> Any:
        _say_compiling()
        return compile_anew(*arguments)

    def load(signature: Any, context: Any) -> Any:
        # Numba would first import all that it can compile, SciPy included. Machine code needs only the allocator.
        rtsys.initialize(context)
        return dispatcher._cache._load_overload(signature, context)

    dispatcher.compile, dispatcher._compiler.compile, dispatcher._cache.load_overload = locked, announced, load
    return cast(Function, dispatcher)


def inline(function: Function) -> Function:
    """Compile a part of a kernel. It cannot allocate, so the arrays that it is passed cost no reference counting."""
    options: dict[str, Any] = {"_nrt": False, "no_cpython_wrapper": True, "no_cfunc_wrapper": True}
    return cast(Function, numba.njit(function, forceinline=True, error_model="numpy", **options))


@cache
def cache_folder() -> Path:
    """Return a folder on this node that only the user can write, named for the CPU and the code in this folder."""
    user = os.getuid() if os.name == "posix" else 0
    root = Path(os.environ.get("NUMBA_CACHE_DIR") or tempfile.gettempdir()) / f"cvicube-{user}"
    root.mkdir(mode=0o700, parents=True, exist_ok=True)
    if os.name == "posix" and (root.lstat().st_uid != user or root.lstat().st_mode & 0o022):
        raise PermissionError(f"others can write to {root}, where compiled code goes; set NUMBA_CACHE_DIR to a folder")
    key = sha256(f"{numba.__version__} {get_host_cpu_features().flatten()}".encode())
    for source in sorted(Path(__file__).parent.glob("*.py")):
        key.update(source.read_bytes())
    return root / key.hexdigest()[:16]


@cache
def _say_compiling() -> None:
    print("cvicube is compiling for this CPU; later runs reuse the result.", file=sys.stderr, flush=True)
