"""Progress and notes on stderr: one line that is redrawn in a terminal or a notebook, and occasional lines in a log."""

import shutil
import sys
from contextlib import suppress
from datetime import timedelta
from time import monotonic
from typing import Self

QUIET_SECONDS = 1.0
_BAR_WIDTH = 20


def note(message: str) -> None:
    _show(f"\r{'':{_width()}}\r{message}\n" if _redraws() else f"{message}\n")


class Progress:
    def __init__(self, total: int, label: str = "", unit: str = "") -> None:
        self.total, self.label, self.unit, self.done = total, label, unit, 0
        self.started = monotonic()
        self.next_draw, self.is_shown = self.started + QUIET_SECONDS, False
        self.first_result: tuple[float, int] | None = None

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *exception: object) -> None:
        if self.is_shown:
            note(self._line(f"in {_clock(monotonic() - self.started)}"))

    def advance(self, count: int) -> None:
        self.done += count
        now = monotonic()
        if count and not self.first_result:
            self.first_result = now, self.done
        if now >= self.next_draw and self.done < self.total:
            self.next_draw, self.is_shown = now + (0.2 if _redraws() else 30), True
            line = self._line(self._time_left(now))
            _show(f"\r{line:{_width()}.{_width()}}" if _redraws() else f"{line}\n")

    def _time_left(self, now: float) -> str:
        """Extrapolate from the first result on, as what came before it was queueing and compiling."""
        since, before = self.first_result or (now, self.done)
        if self.done == before:
            return "starting"
        return f"{_clock((now - since) * (self.total - self.done) / (self.done - before))} left"

    def _line(self, timing: str) -> str:
        bar = "#" * (_BAR_WIDTH * self.done // self.total)
        parts = self.label, f"[{bar:.<{_BAR_WIDTH}}]", f"{self.done:,}/{self.total:,}", self.unit, timing
        return " ".join(filter(None, parts))


def _redraws() -> bool:
    return sys.stderr.isatty() or type(sys.stderr).__module__.startswith("ipykernel")


def _width() -> int:
    return shutil.get_terminal_size().columns - 1


def _clock(seconds: float) -> str:
    return str(timedelta(seconds=round(seconds)))


def _show(text: str) -> None:
    with suppress(OSError):  # a closed terminal is no reason to stop a study
        print(text, end="", file=sys.stderr, flush=True)
