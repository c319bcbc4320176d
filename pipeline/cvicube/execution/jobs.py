"""Submitting SLURM jobs and watching them, which dask-jobqueue leaves to chance."""

import re
import shutil
import subprocess
from collections import Counter, deque
from pathlib import Path
from threading import Event, Thread
from time import monotonic
from typing import Any, Self

from distributed import Client, SchedulerPlugin

from cvicube.execution.pool import WorkersDying
from cvicube.execution.profile import Profile
from cvicube.execution.progress import note

_INTERRUPTED = {"CANCELLED", "TIMEOUT", "PREEMPTED", "NODE_FAIL", "BOOT_FAIL", "DEADLINE"}
_ENDED = _INTERRUPTED | {"COMPLETED", "FAILED", "OUT_OF_MEMORY", "GONE"}
# Reasons for pending that are the job's own fault, so that waiting cannot help.
_HOPELESS = re.compile(
    r"Partition(TimeLimit|Config)|BadConstraints|DependencyNeverSatisfied|Invalid(Account|QOS)"
    r"|(Account|QOS)NotAllowed|Max\w*Per(Job|Node)|QOSMin"
)
# Reads job ids until the driver closes the pipe or dies, by whatever signal, and then cleans up.
_UNDERTAKER = 'trap "" HUP INT TERM; ids=$(cat); rm -rf -- "$1"; [ -z "$ids" ] || scancel --quiet $ids'


def check(profile: Profile) -> None:
    """Ask SLURM whether it would take the profile's job."""
    if not shutil.which("sbatch"):
        raise ValueError("there is no sbatch on the PATH; run this on a machine that can submit SLURM jobs")
    try:
        _slurm("sbatch", "--test-only", script=profile.preview())
    except OSError as error:
        raise ValueError(f"SLURM refuses the profile: {error}") from None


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
        self.last_words = ""
        """How the latest job ended, and the tail of its log."""
        self._witness, self._closing, self._said = _Witness(), Event(), ""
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
            Event().wait(0.2)

    def _watch(self) -> None:
        """Look every second while jobs come and go, and spare the controller when they do not."""
        pause = 0.0
        while not self._closing.wait(pause):
            before = dict(self.states)
            try:
                self._review()
                while not self._closing.is_set() and sum(s != "COMPLETING" for s in self.states.values()) < self.count:
                    self._submit()
            except (ValueError, WorkersDying) as verdict:
                self.verdict = verdict
                self.client.close()
                return
            except OSError as error:
                self._say(f"SLURM: {error}. Trying again.")
            is_settled = self.states == before or self._witness.failures_in_a_row > 2 * self.count
            pause = min(15, 1.25 * pause + 0.1) if is_settled else 1

    def _submit(self) -> None:
        log = f"{str(self.profile.logs).replace('%', '%%')}/cvicube-%j.log"
        answer = _slurm("sbatch", "--parsable", f"--output={log}", f"--error={log}", script=self.script)
        job = answer.strip().rpartition("\n")[2].partition(";")[0]
        assert self._undertaker.stdin
        self._undertaker.stdin.write(f"{job}\n".encode())
        self.states[job] = "PENDING"

    def _review(self) -> None:
        queue, reasons = _queue(), Counter[str]()
        for job in list(self.states):
            state, reason = queue.get(job, ("GONE", ""))
            self.states[job] = state
            if state in _ENDED:
                self._bury(job, state)
            elif state == "PENDING" and reason != "None":
                reasons[reason] += 1
        if self._witness.failures_in_a_row > 2 * self.count and not self.scheduler.workers:
            raise WorkersDying(f"SLURM jobs keep ending before they do any work{self.last_words}")
        for reason in filter(_HOPELESS.search, reasons):
            raise ValueError(f"SLURM will never start the profile's jobs: {reason}. Check its walltime, size and queue")
        if reasons:
            self._say(f"SLURM jobs pending: {', '.join(f'{n} for {reason}' for reason, n in sorted(reasons.items()))}")

    def _bury(self, job: str, state: str) -> None:
        del self.states[job]
        log = self.profile.logs / f"cvicube-{job}.log"
        if log.is_file():
            with log.open(errors="replace") as lines:
                tail = "".join(f"  {line}" for line in deque(lines, maxlen=12)).rstrip()
            self.last_words = f". Job {job} ended as {state}, and {log} ends:\n{tail or '  (empty)'}"
        else:
            self.last_words = f". Job {job} ended as {state} without a log; can the nodes write to {log.parent}?"
        never_connected = state == "TIMEOUT" and job not in self._witness.connected
        is_failure = state not in _INTERRUPTED or never_connected
        self._witness.failures_in_a_row += is_failure
        is_first_failure = is_failure and self._witness.failures_in_a_row == 1
        note(f"Replacing a SLURM job{self.last_words}" if is_first_failure else f"Replacing SLURM job {job} ({state}).")

    def _any_left(self) -> bool:
        try:
            return any(job in self.states and state not in _ENDED for job, (state, _) in _queue().items())
        except OSError:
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
        raise OSError(f"{command[0]} did not answer") from None
    if done.returncode:
        raise OSError("; ".join(done.stderr.strip().splitlines()))
    return done.stdout
