"""Keeping a number of SLURM jobs in the queue, and never more, which dask-jobqueue leaves to chance."""

import math
import re
import subprocess
import sys
from collections import Counter, deque
from dataclasses import dataclass, field
from pathlib import Path
from threading import Event, Thread
from time import monotonic
from typing import Any, Self

from distributed import Client, SchedulerPlugin

from cvicube.execution import slurm_commands as slurm
from cvicube.execution.pool import WorkersDying
from cvicube.execution.profile import Profile
from cvicube.execution.progress import note
from cvicube.execution.slurm_commands import JobId, Listing, NoAnswer, SlurmError

SHORTEST_PAUSE, LONGEST_PAUSE = 2, 60  # seconds between looks at the queue
LOOKS_A_MINUTE = 8
# The hard bound: so many submissions for each of the jobs, in any so many seconds. A walltime is a minute or more.
SUBMISSIONS, WINDOW_SECONDS = 12, 600
FAILED_ROUNDS = 2
STALL_SECONDS = 30  # before a job that runs without a worker is mentioned
SILENCE_SECONDS = 120  # before a job is given up that is unlisted, has lost its workers, or does not finish ending

_UNLISTED = "UNLISTED"
_OVER = {*slurm.ENDED, "COMPLETING"}
_HELD = re.compile(r"held|hold|SPECIAL_EXIT", re.IGNORECASE)
# Reasons for pending that are the job's own fault, so that waiting cannot help.
_HOPELESS = re.compile(
    r"Partition(TimeLimit|Config)|BadConstraints|DependencyNeverSatisfied|Invalid(Account|QOS)"
    r"|(Account|QOS)NotAllowed|Max\w*Per(Job|Node)|QOSMin"
)


@dataclass
class _Job:
    state: str = _UNLISTED
    since: float = field(default_factory=lambda: monotonic())
    """When its state last changed, or it last had a worker."""
    was_seen: bool = False
    has_connected: bool = False
    given_up_as: str = ""


class _Activity(SchedulerPlugin):
    """Tells, from inside the scheduler, which jobs have workers and which have finished a task."""

    def __init__(self) -> None:
        self.workers: dict[str, str] = {}
        self.connected: set[str] = set()
        self.productive: set[str] = set()
        self.losses = 0

    def add_worker(self, scheduler: Any, worker: str) -> None:
        if number := re.match(r"job-(\d+)", str(scheduler.workers[worker].name)):
            self.workers[worker] = number[1]
            self.connected.add(number[1])

    def remove_worker(self, scheduler: Any, worker: str, **kwargs: Any) -> None:
        self.losses += self.workers.pop(worker, None) is not None

    def transition(self, key: Any, start: str, finish: str, *args: Any, **kwargs: Any) -> None:
        if finish == "memory" and kwargs.get("worker") in self.workers:
            self.productive.add(self.workers[kwargs["worker"]])


class Supervisor:
    """While open, keeps `count` jobs in the queue. If that is futile, sets `failure` and closes the client.

    A job keeps its place until SLURM lists it as ended, or has accepted its cancellation.
    """

    def __init__(self, profile: Profile, count: int, client: Client, folder: Path) -> None:
        self.profile, self.count, self.client, self.folder = profile, count, client, folder
        self.jobs: dict[JobId, _Job] = {}
        self.failure: Exception | None = None
        self.activity = _Activity()
        self._clusters = set(profile.clusters)
        self._submissions: deque[float] = deque(maxlen=SUBMISSIONS * count)
        self._failures = self._productive = 0
        self._last_ended: tuple[JobId, str] | None = None
        self._closing, self._said, self._has_mentioned_stall = Event(), "", False
        self._watcher = Thread(target=self._watch, daemon=True)

    def __enter__(self) -> Self:
        self.client.cluster.scheduler.add_plugin(self.activity)
        self._cleaner = subprocess.Popen(
            [sys.executable, "-I", "-S", slurm.__file__, self.folder, *(self._clusters or [""])],
            stdin=subprocess.PIPE,
            stdout=subprocess.DEVNULL,
            stderr=subprocess.DEVNULL,
            bufsize=0,
            start_new_session=True,
        )
        self._watcher.start()
        return self

    def __exit__(self, *exception: object) -> None:
        self._closing.set()
        self._watcher.join()
        try:
            self._cleaner.communicate(timeout=20)
        except subprocess.TimeoutExpired:
            note(f"SLURM does not answer. Process {self._cleaner.pid} keeps trying to cancel the jobs.")

    def latest_log(self) -> str:
        """Return the tail of the log of the job that ended last, or else of the oldest."""
        running = ((id, job.state) for id, job in list(self.jobs.items()))
        latest = self._last_ended or next(running, None)
        return self._log(*latest) if latest else ""

    def _log(self, id: JobId, state: str) -> str:
        log = self.profile.logs / f"cvicube-{id.number}.log"
        if not log.is_file():
            return f"Job {id} ({state}) has no log; did it start, and can the nodes write to {log.parent}?"
        with log.open(errors="replace") as lines:
            tail = "".join(f"  {line}" for line in deque(lines, maxlen=12)).rstrip()
        return f"The log of job {id} ({state}), {log}, ends:\n{tail or '  (empty)'}"

    def _watch(self) -> None:
        """Look soon after a job is submitted or a worker lost, and ever more rarely while nothing happens."""
        looks = deque([-math.inf], maxlen=LOOKS_A_MINUTE)
        pause, due, losses = 0.0, 0.0, 0
        while not self._closing.wait(0.25):
            if losses != (losses := self.activity.losses):
                pause, due = SHORTEST_PAUSE, min(due, monotonic() + SHORTEST_PAUSE)
            if monotonic() < due or (len(looks) == LOOKS_A_MINUTE and monotonic() < looks[0] + 60):
                continue
            looks.append(monotonic())
            try:
                has_acted = self.step()
            except Exception as failure:
                self.failure = failure
                self.client.close()
                return
            pause = SHORTEST_PAUSE if has_acted else min(LONGEST_PAUSE, max(SHORTEST_PAUSE, 2 * pause))
            due = monotonic() + pause

    def step(self) -> bool:
        """Review the jobs and fill their places. Return whether any was submitted or cancelled; raise if futile."""
        try:
            has_cancelled = bool(self._submissions) and self._review()
            return self._replenish() or has_cancelled
        except SlurmError as error:  # the controller may be down for a while, or the user's queue full
            if not self._submissions and not isinstance(error, NoAnswer):
                raise ValueError(f"SLURM refuses {self.profile}: {error}") from None
            self._say(f"SLURM: {error}. Trying again.")
            return False

    def _replenish(self) -> bool:
        before = len(self.jobs)
        while len(self.jobs) < self.count and not self._closing.is_set() and self._may_submit():
            log = f"{str(self.profile.logs).replace('%', '%%')}/cvicube-%j.log"
            try:
                id = slurm.submit(self.folder, log)
            except NoAnswer:  # if there is a job all the same, the next review finds it
                self._submissions.append(monotonic())
                raise
            self._submissions.append(monotonic())
            self._follow(id)
        return len(self.jobs) > before

    def _may_submit(self) -> bool:
        """Stop submitting when jobs fail or end too fast, and give up once those that still work have gone too."""
        if self._productive != (productive := len(self.activity.productive)):
            self._productive, self._failures = productive, 0
        recent = monotonic() - WINDOW_SECONDS
        is_failing = self._failures > FAILED_ROUNDS * self.count
        if is_failing and not (self.activity.workers and self._submissions[-1] < recent):
            cause = "SLURM jobs keep ending before they do any work"
        elif len(self._submissions) == self._submissions.maxlen and self._submissions[0] > recent:
            cause = f"{len(self._submissions)} SLURM jobs were submitted in {WINDOW_SECONDS // 60} minutes"
        else:
            return True
        if not self.activity.workers and not any(job.state == "RUNNING" for job in self.jobs.values()):
            raise WorkersDying(f"{cause}. {self.latest_log()}")
        self._say(f"{cause}, so no more are submitted for now.")
        return False

    def _follow(self, id: JobId) -> None:
        self.jobs[id] = _Job()
        self._clusters.add(id.cluster)
        assert self._cleaner.stdin
        self._cleaner.stdin.write(f"{' '.join(map(str, self.jobs))}\n".encode())

    def _review(self) -> bool:
        queue = slurm.queue(self._clusters or [""])
        numbers = {id.number for id in self.jobs}
        for id, listing in queue.items():  # one that sbatch did not tell of, or that was requeued after its end
            if listing.is_from(self.folder) and id.number not in numbers and listing.state not in _OVER:
                self._follow(id)
        for id, job in list(self.jobs.items()):
            self._update(id, job, queue.get(id))
            if job.state in slurm.ENDED or (job.given_up_as and job.state == "COMPLETING"):  # long, on a dead node
                self._forget(id, job.given_up_as or job.state)
        unwanted = dict.fromkeys(list(self.jobs)[self.count :], "one too many")
        unwanted |= {id: fault for id, job in self.jobs.items() if (fault := _fault(job, queue.get(id)))}
        slurm.cancel(unwanted)
        for id, cause in unwanted.items():
            self.jobs[id].given_up_as = self.jobs[id].given_up_as or cause
            if self.jobs[id].state != "RUNNING":  # a running one takes a moment to end
                self._forget(id, self.jobs[id].given_up_as)
        self._explain_waiting({id: queue[id] for id, job in self.jobs.items() if job.state == "PENDING"})
        return bool(unwanted)

    def _update(self, id: JobId, job: _Job, listing: Listing | None) -> None:
        has_worker = id.number in self.activity.workers.copy().values()
        state = listing.state if listing else "RUNNING" if has_worker else _UNLISTED
        if state == "PENDING":  # it may have been requeued
            self.activity.connected.discard(id.number)
        if state != job.state or has_worker:
            job.since = monotonic()
        job.state, job.has_connected = state, id.number in self.activity.connected
        job.was_seen |= listing is not None or job.has_connected

    def _forget(self, id: JobId, cause: str) -> None:
        job = self.jobs.pop(id)
        self._last_ended = id, cause
        was_of_use = id.number in self.activity.productive or (job.has_connected and cause in slurm.INTERRUPTED)
        self._failures = 0 if was_of_use else self._failures + 1
        log = self.latest_log() if self._failures == 1 and job.state not in ("PENDING", "CANCELLED") else ""
        note(f"Replacing SLURM job {id} ({cause}). {log}".rstrip())

    def _explain_waiting(self, pending: dict[JobId, Listing]) -> None:
        """Raise if no job will ever start, and otherwise say what is being waited for."""
        for cluster, listing in {(id.cluster, listing) for id, listing in pending.items()}:
            if len(pending) == len(self.jobs) and _is_hopeless(cluster, listing):
                raise ValueError(f"SLURM will never start {self.profile}, which is beyond a limit: {listing.reason}")
        if reasons := Counter(listing.reason for listing in pending.values() if listing.reason != "None"):
            self._say(f"SLURM jobs pending: {', '.join(f'{n} for {reason}' for reason, n in sorted(reasons.items()))}")
        for id, job in self.jobs.items():
            is_stalled = job.state == "RUNNING" and not job.has_connected and monotonic() - job.since >= STALL_SECONDS
            if is_stalled and not self._has_mentioned_stall:
                note(f"A SLURM job is running, but no worker of it has connected. {self._log(id, job.state)}")
                self._has_mentioned_stall = True

    def _say(self, message: str) -> None:
        if message != self._said:
            note(message)
        self._said = message


def _fault(job: _Job, listing: Listing | None) -> str:
    """Return why a job that SLURM does not list as ended is of no more use, or an empty text."""
    is_overdue = monotonic() - job.since > SILENCE_SECONDS
    if listing is None:
        return "squeue does not list it" if job.state == _UNLISTED and (job.was_seen or is_overdue) else ""
    if job.state not in ("RUNNING", "COMPLETING") and _HELD.search(f"{job.state} {listing.reason}"):
        return f"held: {listing.reason}"
    if is_overdue and (job.state == "COMPLETING" or (job.state == "RUNNING" and job.has_connected)):
        return "its node is silent"
    return ""


def _is_hopeless(cluster: str, listing: Listing) -> bool:
    if "," not in listing.partitions:
        return bool(_HOPELESS.search(listing.reason))
    # SLURM shows the reason of one partition only, and another may take the job.
    if listing.reason != "PartitionTimeLimit":
        return False
    limits = slurm.describe("%l", listing.partitions, cluster)
    return slurm.seconds(listing.walltime) > max(map(slurm.seconds, limits), default=math.inf)
