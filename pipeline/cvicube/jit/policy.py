"""The two decorators for compiled code. They work on Numba's public interface; `internals` only makes them faster."""

import sys
from collections.abc import Callable
from contextlib import suppress
from hashlib import sha256
from pathlib import Path
from typing import Any, TypeVar, cast

import numba

from cvicube.jit import internals

Function = TypeVar("Function", bound=Callable[..., Any])

_SHARED_SOURCE = sha256(b"".join(file.read_bytes() for file in sorted(Path(__file__).parent.rglob("*.py")))).digest()


def kernel(function: Function) -> Function:
    """Compile an arrays-in, arrays-out function on first use. It is cached on disk and releases the GIL."""
    dispatcher = numba.njit(function, nogil=True, error_model="numpy", **internals.KERNEL_OPTIONS)
    if function.__closure__ is None:  # or the source would not tell what it computes
        with suppress(OSError):  # typed at a prompt
            internals.keep_on_disk(dispatcher, _identity(function))
    return cast(Function, dispatcher)


def inline(function: Function) -> Function:
    """Compile a part of a kernel. It cannot allocate, so the arrays that it is passed cost no reference counting."""
    return cast(Function, numba.njit(function, forceinline=True, error_model="numpy", **internals.INLINE_OPTIONS))


def _identity(function: Callable[..., Any]) -> str:
    """Hash the source as it is on import. Paths and times stay out, so that every copy of a version shares kernels."""
    code = function.__code__
    source = sha256(_SHARED_SOURCE + Path(code.co_filename).read_bytes()).hexdigest()
    return f"{sys.version_info} {function.__module__} {function.__qualname__} {code.co_firstlineno} {source}"
