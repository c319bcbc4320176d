"""One driver to a store.

Some shared file systems honour a lock within one node only, so the holder also signs a file and keeps it fresh.
"""

import os
import socket
import time
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from pathlib import Path
from threading import Event, Thread

import psutil
from filelock import FileLock, Timeout

HEARTBEAT_SECONDS = 10
STALE_SECONDS = 90


def beside(store: Path, suffix: str) -> Path:
    """Return a hidden path next to the store, where it cannot disturb Zarr and can exist before the store does."""
    store = store.resolve()
    return store.with_name(f".{store.name}.{suffix}")


def holder(store: Path) -> str | None:
    """Describe the driver that is writing a store, if there is one."""
    try:
        signature = beside(store, "owner")
        age, (pid, host) = time.time() - signature.stat().st_mtime, signature.read_text().split()
    except (OSError, ValueError):
        return None
    is_alive = age < STALE_SECONDS and (host != socket.gethostname() or psutil.pid_exists(int(pid)))
    return f"process {pid} on {host}" if is_alive else None


@contextmanager
def locked(store: Path) -> Iterator[None]:
    host, signature, released = socket.gethostname(), beside(store, "owner"), Event()

    def keep_fresh() -> None:
        while not released.wait(HEARTBEAT_SECONDS):
            with suppress(OSError):
                os.utime(signature)

    try:
        lock = FileLock(beside(store, "lock")).acquire(blocking=False)
    except Timeout:
        raise ValueError(f"{store} is locked: {holder(store) or 'another process'} is writing it") from None
    with lock:
        if (other := holder(store)) and not other.endswith(f" on {host}"):
            raise ValueError(f"{store} is locked: {other} is writing it, or died under {STALE_SECONDS} seconds ago")
        try:
            signature.write_text(f"{os.getpid()} {host}")
            Thread(target=keep_fresh, daemon=True).start()
            yield
        finally:
            released.set()
            signature.unlink(missing_ok=True)
