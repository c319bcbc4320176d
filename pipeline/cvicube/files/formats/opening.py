"""Opening a file that may be compressed, with errors that name it."""

import bz2
import gzip
import lzma
import warnings
import zlib
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import IO, Any

_OPENERS: dict[str, Callable[..., IO[Any]]] = {".gz": gzip.open, ".bz2": bz2.open, ".xz": lzma.open}


@contextmanager
def opened(path: Path) -> Iterator[IO[bytes]]:
    try:
        with _OPENERS.get(path.suffix.lower(), open)(path, "rb") as file:
            yield file
    except (OSError, EOFError, zlib.error, lzma.LZMAError) as error:
        raise ValueError(f"cannot read {path}: {getattr(error, 'strerror', None) or error}") from error


def suffix_of(path: Path) -> str:
    """Return the extension, past that of any compression."""
    return (path.with_suffix("") if path.suffix.lower() in _OPENERS else path).suffix.lower()


@contextmanager
def through_library(path: Path) -> Iterator[None]:
    """Name the file in any error of the library that reads it."""
    try:
        with warnings.catch_warnings(action="ignore"):  # about styles and old layouts, not about values
            yield
    except Exception as error:  # each library has its own errors for a damaged file
        if isinstance(error, ValueError) and str(path) in str(error):
            raise
        raise ValueError(f"cannot read {path} as {suffix_of(path) or 'a matrix'}: {error}") from error
