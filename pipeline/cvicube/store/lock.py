"""One driver to a store.

On shared file systems `flock` may be missing, hold within one node only, or outlive its holder. So the lock is a file
that the holder signs and keeps fresh, and it needs only exclusive creation, which all of them have.
"""

import os
import socket
import time
from collections.abc import Callable, Iterator
from contextlib import contextmanager, suppress
from pathlib import Path
from threading import Event, Thread
from typing import NamedTuple

import psutil

HEARTBEAT_SECONDS = 10
STALE_SECONDS = 90
SIGNING_SECONDS = 10


class _Signature(NamedTuple):
    pid: str = "?"
    host: str = "?"
    started: str = ""
    container: str = ""
    """Containers can share a host name without seeing each other's processes."""
    job: str = ""
    restarts: str = ""

    @classmethod
    def of(cls, process: psutil.Process) -> "_Signature":
        namespace, variable = Path("/proc/self/ns/pid"), os.environ.get
        return cls(
            str(process.pid),
            socket.gethostname(),
            f"{process.create_time():.0f}",
            str(namespace.stat().st_ino if namespace.exists() else 0),
            f"{variable('SLURM_CLUSTER_NAME', '')}/{variable('SLURM_JOB_ID', '')}",
            variable("SLURM_RESTART_COUNT", "0").zfill(6),
        )

    def is_alive(self, age: float) -> bool:
        me = self.of(psutil.Process())
        if self.job == me.job and self.restarts < me.restarts:  # this very job, before SLURM requeued it
            return False
        if self.host == me.host and self.container in ("", me.container):
            with suppress(psutil.Error, ValueError):
                if not psutil.pid_exists(int(self.pid)):
                    return False
                process = psutil.Process(int(self.pid))
                if process.status() == psutil.STATUS_ZOMBIE:
                    return False
                if self.of(process).started == self.started:  # even if it is suspended
                    return True
        return age < STALE_SECONDS


def beside(store: Path, suffix: str) -> Path:
    """Return a hidden path next to the store, where it cannot disturb Zarr and can exist before the store does."""
    store = store.resolve()
    return store.with_name(f".{store.name}.{suffix}")


def holder(store: Path, now: float | None = None) -> str | None:
    """Describe the driver that is writing a store, if there is one."""
    try:
        with beside(store, "owner").open() as file:  # opening makes NFS fetch the time anew
            words, signed = file.read().split(), os.fstat(file.fileno()).st_mtime
    except FileNotFoundError:
        return None
    other = _Signature(*words[: len(_Signature._fields)])
    return f"process {other.pid} on {other.host}" if words and other.is_alive((now or time.time()) - signed) else None


@contextmanager
def locked(store: Path) -> Iterator[Callable[[], None]]:
    """Hold a store's lock, and yield a function to call before each write, which raises if the lock was lost."""
    file, signature, released = beside(store, "owner"), " ".join(_Signature.of(psutil.Process())), Event()

    def check() -> None:
        if not file.exists() or file.read_text() != signature:
            raise OSError(f"this run no longer holds the lock of {store}; another took it over, or it was deleted")

    def keep_fresh() -> None:
        while not released.wait(HEARTBEAT_SECONDS):
            with suppress(OSError):
                check()
                os.utime(file)

    with _turn_to_sign(store) as now:
        if other := holder(store, now):
            doubt = "" if other.endswith(f" {socket.gethostname()}") else f", or died under {STALE_SECONDS} seconds ago"
            raise ValueError(f"{store} is locked: {other} is writing it{doubt}")
        file.unlink(missing_ok=True)  # it may be another user's
        file.write_text(signature)
    try:
        Thread(target=keep_fresh, daemon=True).start()
        yield check
    finally:
        released.set()
        with suppress(OSError):
            check()
            file.unlink()


@contextmanager
def _turn_to_sign(store: Path) -> Iterator[float]:
    """Admit one process at a time. Yield the file system's time, as the nodes' clocks may differ."""
    turn, give_up = beside(store, "signing"), time.monotonic() + SIGNING_SECONDS
    while True:
        try:
            turn.touch(exist_ok=False)
            break
        except FileExistsError:
            if time.monotonic() > give_up:  # its maker was killed
                turn.unlink(missing_ok=True)
                give_up = time.monotonic() + SIGNING_SECONDS
            time.sleep(0.05)
    try:
        yield turn.stat().st_mtime
    finally:
        turn.unlink(missing_ok=True)
