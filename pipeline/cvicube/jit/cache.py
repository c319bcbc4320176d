"""Where compiled kernels are kept between runs.

A file is named by a hash of all that its content depends on, appears by an atomic rename and never changes. So any
number of processes, nodes and versions can share the folder, on a file system with or without locks.
"""

import os
import tempfile
import time
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from functools import cache
from hashlib import sha256
from pathlib import Path
from uuid import uuid4

from platformdirs import user_cache_path

MAX_BYTES = 200_000_000
PATIENCE_SECONDS = 20  # for another process's compiling, as it may have been killed
_DAY = 86_400


def read(name: str) -> bytes | None:
    """Return what is kept under a name, unless it is missing or damaged."""
    for folder in _folders():
        with suppress(OSError):
            file = folder / name
            stored = file.read_bytes()
            if stored[:32] == _checksum(name, stored[32:]):
                with suppress(OSError):
                    if time.time() - file.stat().st_mtime > _DAY:
                        os.utime(file)  # marks it as in use
                return stored[32:]
    return None


def write(name: str, content: bytes) -> None:
    """Keep `content` if there is room. A full disk only costs the next run some compiling."""
    if folder := writable_folder():
        with suppress(OSError):
            _evict_least_used(folder)
            draft = folder / f".{uuid4().hex}"
            draft.write_bytes(_checksum(name, content) + content)
            draft.replace(folder / name)


@contextmanager
def turn(name: str) -> Iterator[None]:
    """Wait while another process makes this file, so that workers which start together compile once between them."""
    if any((folder / name).exists() for folder in _folders()) or not (folder := writable_folder()):
        yield
        return
    claim, give_up = folder / f".{name}.claim", time.monotonic() + PATIENCE_SECONDS
    with suppress(OSError):
        while not _created(claim) and time.monotonic() < give_up:
            if time.time() - claim.stat().st_mtime > PATIENCE_SECONDS:
                break
            time.sleep(0.05)
    try:
        yield
    finally:
        with suppress(OSError):
            claim.unlink()


def writable_folder() -> Path | None:
    """Return the folder that new kernels go to, if there is any."""
    return next((folder for folder in _folders() if os.access(folder, os.W_OK)), None)


@cache
def _folders() -> list[Path]:
    """Return the folders to look in: the user's cache folder and, if that is read-only, one on this node."""
    own = f"cvicube-{os.getuid()}" if os.name == "posix" else "cvicube"
    chosen = os.environ.get("NUMBA_CACHE_DIR")
    first = Path(chosen).absolute() / own if chosen else user_cache_path("cvicube") / "kernels"
    found = []
    for folder in (first, Path(tempfile.gettempdir()) / own):
        with suppress(OSError):
            folder.mkdir(mode=0o700, parents=True, exist_ok=True)
            if _is_private(folder):
                found.append(folder)
                if os.access(folder, os.W_OK):
                    break
    return found


def _is_private(folder: Path) -> bool:
    """Whoever can write to the folder can run code as the user."""
    status = folder.lstat()
    return os.name != "posix" or (status.st_uid == os.getuid() and not status.st_mode & 0o022)


def _checksum(name: str, content: bytes) -> bytes:
    return sha256(name.encode() + content).digest()


def _created(file: Path) -> bool:
    try:
        file.touch(mode=0o600, exist_ok=False)
    except FileExistsError:
        return False
    return True


@cache  # once in a process
def _evict_least_used(folder: Path) -> None:
    files = []
    for file in folder.iterdir():
        with suppress(OSError):
            status = file.stat()
            files.append((status.st_mtime, status.st_size, file))
    total = 0
    for _, size, file in sorted(files, reverse=True):
        if (total := total + size) > MAX_BYTES:
            with suppress(OSError):
                file.unlink()
