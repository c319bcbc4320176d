"""Calling code that may crash or never return, in a copy of this process."""

import builtins
import os
import pickle
import signal
import sys
import time
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from threading import Thread
from typing import Any, TypeVar

import cloudpickle
from numba.core import event

T = TypeVar("T")


class Crash(RuntimeError):
    """Some code ended the process that ran it."""


class Deadline(event.Listener):
    """Ends this process when a step takes too long, whatever it is doing. Compiling and importing do not count."""

    def __init__(self, seconds: float | None) -> None:
        self.seconds = seconds
        self._left: list[float] = []

    def install(self) -> None:
        """Do this once, in a process that may be ended."""
        if not self.seconds:
            return
        signal.signal(signal.SIGALRM, signal.SIG_DFL)
        event.register("numba:compiler_lock", self)
        load = builtins.__import__

        def load_untimed(name: str, *arguments: Any, **options: Any) -> Any:
            if name in sys.modules:
                return load(name, *arguments, **options)
            with self.paused():
                return load(name, *arguments, **options)

        builtins.__import__ = load_untimed

    def restart(self) -> None:
        self._set(self.seconds or 0)

    def stop(self) -> None:
        self._set(0)

    @contextmanager
    def paused(self) -> Iterator[None]:
        self.on_start(None)
        try:
            yield
        finally:
            self.on_end(None)

    def on_start(self, _: object) -> None:
        self._left.append(self._set(0))

    def on_end(self, _: object) -> None:
        self._set(self._left.pop())

    def _set(self, seconds: float) -> float:
        return signal.setitimer(signal.ITIMER_REAL, seconds)[0] if self.seconds else 0


def isolated(deadline: Deadline, function: Callable[..., T], /, *arguments: Any, **options: Any) -> T:
    """Return or raise what a call does in a fork of this process. If the fork dies, raise why."""
    sys.stdout.flush()
    reading, writing = os.pipe()
    if not (child := os.fork()):
        try:
            end_with_parent()
            deadline.restart()
            try:
                outcome: tuple[Any, Exception | None] = function(*arguments, **options), None
            except Exception as problem:
                outcome = None, problem
            deadline.stop()
            with os.fdopen(writing, "wb") as answer:
                cloudpickle.dump(outcome, answer)
            sys.stdout.flush()
        except SystemExit as leaving:
            os._exit(leaving.code if isinstance(leaving.code, int) else 1)
        finally:
            os._exit(0)
    os.close(writing)
    with deadline.paused(), os.fdopen(reading, "rb") as answer:
        pickled, code = answer.read(), os.waitstatus_to_exitcode(os.waitpid(child, 0)[1])
    if deadline.seconds and code == -signal.SIGALRM:
        raise TimeoutError(f"it ran past the time limit of {deadline.seconds:g} s")
    if code or not pickled:
        raise Crash(f"it ended its process ({cause_of(code)})")
    value, raised = pickle.loads(pickled)
    if raised:
        raise raised
    return value


def cause_of(code: int) -> str:
    if code >= 0:
        return f"exit code {code}"
    if code == -signal.SIGTERM:
        time.sleep(5)  # if the whole job is being ended, let this process go before it blames a cell
    return (
        "killed, as when memory runs out" if code == -signal.SIGKILL else signal.strsignal(-code) or f"signal {-code}"
    )


def end_with_parent() -> None:
    """See to it that a step which never returns does not outlive the run."""

    def wait(parent: int) -> None:
        while os.getppid() == parent:
            time.sleep(1)
        os._exit(1)

    Thread(target=wait, args=[os.getppid()], daemon=True).start()
