"""Submitting SLURM jobs and watching them, which dask-jobqueue leaves to chance."""

import math
import re
import shutil
import subprocess
from collections import Counter, deque
from pathlib import Path
from threading import Event, Thread
from time import monotonic, sleep
from typing import Any, Self

from distributed import Client, SchedulerPlugin

from cvicube.execution.pool import WorkersDying
from cvicube.execution.profile import Profile
from cvicube.execution.progress import note

STALL_SECONDS = 30

_INTERRUPTED = {"CANCELLED", "TIMEOUT", "PREEMPTED", "NODE_FAIL", "BOOT_FAIL", "DEADLINE"}
_ENDED = _INTERRUPTED | {"COMPLETED", "FAILED", "OUT_OF_MEMORY", "GONE"}
# Reasons for pending that are the job's own fault, so that waiting cannot help.
_HOPELESS = re.compile(
    r"Partition(TimeLimit|Config)|BadConstraints|DependencyNeverSatisfied|Invalid(Account|QOS)"
    r"|(Account|QOS)NotAllowed|Max\w*Per(Job|Node)|QOSMin"
)
# Reads the latest list of job ids until the driver closes the pipe or dies, by whatever signal, and then cleans up.
_UNDERTAKER = 'trap "" HUP INT TERM; ids=$(tail -n 1); rm -rf -- "$1"; [ -z "$ids" ] || scancel --quiet $ids'


class _SlurmError(OSError):
    """A SLURM command failed."""


def check(profile: Profile) -> None:
    """Ask SLURM whether it would take the profile's job."""
    if not shutil.which("sbatch"):
        raise ValueError("there is no sbatch on the PATH; run this on a machine that can submit SLURM jobs")
    try:
        _slurm("sbatch", "--test-only", script=profile.preview())
    except _SlurmError as error:
        raise ValueError(f"SLURM refuses the profile's job ({profile.request}): {error}") from None


class _Witness(SchedulerPlugin):
    """Tells, from inside the scheduler, which jobs have connected and whether work gets done."""

    def __init__(self) -> None:
        self.connected: set[str] = set()
        self.failures_in_a_row = 0

    def add_worker(self, scheduler: Any, worker: str) -> None:
        self.connected.update(re.findall(r"^job-(\d+)", str(scheduler.workers[worker].name)))

    def transition(self, key: Any, start: str, finish: str, *args: Any, **kwargs: Any) -> None:
        if finish == "memory":
            self.failures_in_a_row = 0


class Jobs:
    """While open, keeps a number of jobs in the queue. If that is futile, sets `verdict` and closes the client."""

    def __init__(self, profile: Profile, count: int, client: Client, keys: Path) -> None:
        self.profile, self.count, self.client, self.keys = profile, count, client, keys
        self.scheduler = client.cluster.scheduler
        self.script = profile.script(self.scheduler.contact_address or self.scheduler.address, keys)
        self.states: dict[str, str] = {}
        self.verdict: Exception | None = None
        self._last_ended: tuple[str, str] | None = None
        self._witness, self._closing, self._said = _Witness(), Event(), ""
        self._stalled_at = monotonic() + STALL_SECONDS
        self._watcher = Thread(target=self._watch, daemon=True)

    def __enter__(self) -> Self:
        self.scheduler.add_plugin(self._witness)
        self._undertaker = subprocess.Popen(
            ["sh", "-c", _UNDERTAKER, "sh", self.keys],
            stdin=subprocess.PIPE,
            stdout=subprocess.DEVNULL,
            stderr=subprocess.DEVNULL,
            bufsize=0,
            start_new_session=True,
        )
        try:
            self._submit()
        except BaseException:
            self._undertaker.communicate()
            raise
        self._watcher.start()
        return self

    def __exit__(self, *exception: object) -> None:
        self._closing.set()
        self._watcher.join()
        self._undertaker.communicate()
        deadline = monotonic() + 10
        while monotonic() < deadline and self._any_left():
            sleep(0.2)

    def latest_log(self) -> str:
        """Return the tail of the log of the job that ended last, or else of the oldest."""
        return self._log(*(self._last_ended or next(iter(self.states.items()))))

    def _log(self, job: str, state: str) -> str:
        log = self.profile.logs / f"cvicube-{job}.log"
        if not log.is_file():
            return f"Job {job} ({state}) has no log; can the nodes write to {log.parent}?"
        with log.open(errors="replace") as lines:
            tail = "".join(f"  {line}" for line in deque(lines, maxlen=12)).rstrip()
        return f"The log of job {job} ({state}), {log}, ends:\n{tail or '  (empty)'}"

    def _watch(self) -> None:
        """Look often while jobs and workers come and go, and spare the controller when they do not."""
        pause, due, workers = 0.0, 0.0, 0
        while not self._closing.wait(min(pause, 1)):
            if len(self.scheduler.workers) < workers:
                pause = due = 0.0
            workers, before = len(self.scheduler.workers), dict(self.states)
            if monotonic() < due:
                continue
            try:
                self._review()
                self._replenish()
            except _SlurmError as error:  # the controller may be down for a while, or the user's queue full
                self._say(f"SLURM: {error}. Trying again.")
            except Exception as verdict:
                self.verdict = verdict
                self.client.close()
                return
            is_failing = self._witness.failures_in_a_row > 2 * self.count
            pause = min(15, 1.25 * pause + 0.5) if self.states == before or is_failing else 0.5
            due = monotonic() + pause

    def _replenish(self) -> None:
        for _ in range(self.count - sum(state != "COMPLETING" for state in self.states.values())):
            if not self._closing.is_set():
                self._submit()

    def _submit(self) -> None:
        log = f"{str(self.profile.logs).replace('%', '%%')}/cvicube-%j.log"
        answer = _slurm("sbatch", "--parsable", f"--output={log}", f"--error={log}", script=self.script)
        job = answer.strip().rpartition("\n")[2].partition(";")[0]
        assert self._undertaker.stdin
        self.states[job] = "PENDING"
        self._undertaker.stdin.write(f"{' '.join(self.states)}\n".encode())

    def _review(self) -> None:
        queue, reasons = _queue(), Counter[str]()
        for job in list(self.states):
            state, reason = queue.get(job, ("GONE", ""))
            self.states[job] = state
            if state in _ENDED:
                self._bury(job, state)
            elif state == "PENDING" and reason != "None":
                reasons[reason] += 1
        self._judge(reasons)

    def _judge(self, reasons: Counter[str]) -> None:
        """Raise if going on is futile, and otherwise say what is being waited for."""
        if self._witness.failures_in_a_row > 2 * self.count and not self.scheduler.workers:
            raise WorkersDying(f"SLURM jobs keep ending before they do any work. {self.latest_log()}")
        for reason in filter(_HOPELESS.search, reasons):
            raise ValueError(
                f"SLURM will never start the profile's job ({self.profile.request}), which is beyond a limit: {reason}"
            )
        running = [job for job, state in self.states.items() if state == "RUNNING"]
        if self.scheduler.workers or not running:
            self._stalled_at = monotonic() + STALL_SECONDS
        elif monotonic() > self._stalled_at:
            note(f"SLURM jobs are running, but no worker has connected. {self._log(running[0], 'RUNNING')}")
            self._stalled_at = math.inf
        if reasons:
            self._say(f"SLURM jobs pending: {', '.join(f'{n} for {reason}' for reason, n in sorted(reasons.items()))}")

    def _bury(self, job: str, state: str) -> None:
        self._last_ended = job, state
        del self.states[job]
        is_failure = state not in _INTERRUPTED or (state == "TIMEOUT" and job not in self._witness.connected)
        self._witness.failures_in_a_row += is_failure
        is_first_failure = is_failure and self._witness.failures_in_a_row == 1
        note(f"Replacing SLURM job {job} ({state}). {self.latest_log() if is_first_failure else ''}".rstrip())

    def _any_left(self) -> bool:
        try:
            return any(job in self.states and state not in _ENDED for job, (state, _) in _queue().items())
        except _SlurmError:
            return False

    def _say(self, message: str) -> None:
        if message != self._said:
            note(message)
        self._said = message


def _queue() -> dict[str, tuple[str, str]]:
    """Return the state of each of the user's jobs, and the reason for it."""
    lines = _slurm("squeue", "--me", "--all", "--states=all", "--noheader", "--format=%i|%T|%r").splitlines()
    return {job: (state, reason) for job, state, reason in (line.split("|", 2) for line in lines if "|" in line)}


def _slurm(*command: str, script: str = "") -> str:
    try:
        done = subprocess.run(command, input=script, capture_output=True, text=True, timeout=120)
    except subprocess.TimeoutExpired:
        raise _SlurmError(f"{command[0]} did not answer") from None
    if done.returncode:
        raise _SlurmError("; ".join(done.stderr.strip().splitlines()))
    return done.stdout
