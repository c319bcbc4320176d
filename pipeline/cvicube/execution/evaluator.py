"""What computes a study's blocks in one process: the driver's own, or a worker."""

import sys
from collections.abc import Callable, Iterator
from contextlib import contextmanager, suppress
from functools import partial
from threading import Event, Thread, get_ident

from cvicube.core import plugins
from cvicube.core.sources import package_digests
from cvicube.execution.progress import note
from cvicube.execution.quarantine import Quarantine
from cvicube.study import Block, Cursor, Results, Study, evaluate

NOTES = "cvicube-notes"  # the Dask topic that brings workers' notes to the driver
SLOW_SECONDS = 30


class Evaluator:
    """`imports` has the driver's digest of each package that the study's plug-ins import."""

    def __init__(self, study: Study, imports: dict[str, str], time_limit: float | None = None) -> None:
        self.study, self.imports, self.time_limit = study, imports, time_limit
        self._folders = [folder for folder in reversed(sys.path) if folder in plugins.FOLDERS]
        self._quarantines: dict[int, Quarantine] = {}  # by thread

    def __call__(self, task: tuple[Block, bool]) -> tuple[Results, bool]:
        """Compute a block, in quarantine if the task says so. Also return whether anything has crashed or hung."""
        block, is_suspect = task
        for folder in self._folders:
            plugins.search(folder)
        results = None
        if not is_suspect and not self.time_limit:
            # A plug-in's `exit` would close a worker for good.
            with suppress(SystemExit), self._watching(block, cursor := Cursor()):
                results = evaluate(self.study, block, cursor)
        if results is None:
            if get_ident() not in self._quarantines:
                self._quarantines[get_ident()] = Quarantine(self.study, self.time_limit)
            with self._watching(block, (quarantine := self._quarantines[get_ident()]).cursor):
                results = quarantine.evaluate(block)
        self._check_imports()
        return results, any(quarantine.suspects for quarantine in list(self._quarantines.values()))

    def close(self) -> None:
        for quarantine in self._quarantines.values():
            quarantine.close()

    def _check_imports(self) -> None:
        for name, digest in package_digests(self.imports).items():
            if self.imports.get(name, digest) != digest:
                raise ValueError(
                    f"the code of {name} is not what the driver saw when the run began. It was edited since, or a "
                    "worker has another version; start the workers and the run again"
                )

    @contextmanager
    def _watching(self, block: Block, cursor: Cursor) -> Iterator[None]:
        """Name a step that takes long, and again each time its wait doubles."""
        say, ended, tick = _messenger(), Event(), SLOW_SECONDS / 10

        def watch() -> None:
            step, ticks, due = None, 0, 10
            while not ended.wait(tick):
                ticks += 1
                if step != (step := list(cursor.state)):
                    ticks, due = 0, 10
                elif ticks == due and step[0] != Cursor.NONE:
                    advice = "" if self.time_limit else " --time-limit (time_limit= in Python) fails such a step."
                    say(f"Still waiting after {ticks * tick:.0f} s for {cursor.describe(self.study, block)}.{advice}")
                    due *= 2

        Thread(target=watch, daemon=True).start()
        try:
            yield
        finally:
            ended.set()


def _messenger() -> Callable[[str], None]:
    """Return what shows a note to the user, from whichever process this is."""
    with suppress(KeyError, AttributeError, ValueError):
        return partial(sys.modules["distributed"].get_worker().log_event, NOTES)
    return note
