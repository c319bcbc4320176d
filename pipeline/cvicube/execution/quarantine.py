"""Computing blocks in a child process, where a step that crashes or hangs takes nothing else with it.

The child keeps its cursor in shared memory, so its parent knows which component it died in. A new child then calls
that component in forks, where dying is just another exception, and the engine marks only the values that it costs.
"""

import mmap
import os
import pickle
import signal
import subprocess
import sys
import weakref
from contextlib import suppress
from dataclasses import replace
from functools import partial
from tempfile import TemporaryFile
from typing import Any

import cloudpickle

from cvicube.execution.isolation import Deadline, cause_of, end_with_parent, isolated
from cvicube.study import Block, Cursor, Results, Study, evaluate

_CURSOR_BYTES = 24


class Quarantine:
    """A child process that lasts from block to block. `time_limit` is the seconds for one draw, fit or index."""

    def __init__(self, study: Study, time_limit: float | None = None) -> None:
        self.study, self.time_limit = study, time_limit
        self.suspects: set[tuple[str, int]] = set()
        """The axis and position of each component whose function has crashed or run out of time."""
        self.overdue: set[tuple[str, int]] = set()
        """Those of them that ran out of time."""
        self._memory = TemporaryFile()  # noqa: SIM115 (it lasts as long as this object)
        weakref.finalize(self, self._memory.close)
        self._memory.truncate(_CURSOR_BYTES)
        self.cursor = Cursor(_shared(self._memory.fileno()))
        self._child: Any = None

    def evaluate(self, block: Block) -> Results:
        while True:
            self.cursor.move(Cursor.NONE, Cursor.NONE)
            try:
                answer = self._ask(block)
            except (EOFError, BrokenPipeError, pickle.UnpicklingError):
                self._blame(block, self._child.wait())
                continue
            if isinstance(answer, Exception):
                raise answer
            return answer

    def close(self) -> None:
        if self._child:
            self._child = self._end()

    def _ask(self, block: Block) -> Results | Exception:
        if not self._child:
            self._child = subprocess.Popen(
                [sys.executable, "-P", "-c", f"from {__name__} import _serve; _serve({self._memory.fileno()})"],
                stdin=subprocess.PIPE,
                stdout=subprocess.PIPE,
                pass_fds=[self._memory.fileno()],
                env=os.environ | {"PYTHONPATH": os.pathsep.join(sys.path), "OMP_NUM_THREADS": "1"},
            )
            self._end = weakref.finalize(self, _end, self._child)
            cloudpickle.dump((self.study, self.suspects, self.time_limit), self._child.stdin)
        pickle.dump(block, self._child.stdin)
        self._child.stdin.flush()
        return pickle.load(self._child.stdout)

    def _blame(self, block: Block, exit_code: int) -> None:
        cause = cause_of(exit_code)
        self.close()
        if self.cursor.state[0] == Cursor.NONE:
            raise OSError(f"the process that isolates crashes and time limits could not start ({cause})")
        axis, position = culprit = self.cursor.culprit(block)
        if culprit in self.suspects:
            raise OSError(f"a process died ({cause}) beside {self.cursor.describe(self.study, block)}")
        along = getattr(self.study, axis)
        alike = {(axis, i) for i, one in enumerate(along) if one.function == along[position].function}
        self.suspects |= alike
        if exit_code == -signal.SIGALRM:
            self.overdue |= alike


class _TimedCursor(Cursor):
    def __init__(self, state: Any, deadline: Deadline) -> None:
        super().__init__(state)
        self.deadline = deadline

    def move(self, realization: int, algorithm: int, index: int = Cursor.NONE) -> None:
        self.deadline.restart()
        super().move(realization, algorithm, index)


def _shared(descriptor: int) -> Any:
    return memoryview(mmap.mmap(descriptor, _CURSOR_BYTES)).cast("q")


def _end(child: subprocess.Popen) -> None:
    with suppress(BrokenPipeError), child:
        child.kill()


def _serve(descriptor: int) -> None:
    end_with_parent()
    answers = os.fdopen(os.dup(sys.stdout.fileno()), "wb")
    os.dup2(sys.stderr.fileno(), sys.stdout.fileno())  # what a cell prints must not mix with the answers
    study, suspects, time_limit = pickle.load(sys.stdin.buffer)
    (deadline := Deadline(time_limit)).install()
    cursor = _TimedCursor(_shared(descriptor), deadline)
    for axis, position in suspects:
        along = list(getattr(study, axis))
        along[position] = replace(along[position], function=partial(isolated, deadline, along[position].function))
        vars(study)[axis] = tuple(along)
    with suppress(EOFError, KeyboardInterrupt):
        while True:
            try:
                answer: Results | Exception = evaluate(study, pickle.load(sys.stdin.buffer), cursor)
            except OSError as fault:
                answer = fault
            deadline.stop()
            pickle.dump(answer, answers)
            answers.flush()
