"""SLURM's commands, as they behave at real sites.

Run as a script, this file cancels a driver's jobs once the driver has gone. So it imports the standard library only.
"""

import math
import os
import re
import shlex
import shutil
import signal
import subprocess
import sys
import time
from collections.abc import Iterable
from contextlib import suppress
from itertools import takewhile
from pathlib import Path
from typing import NamedTuple

INTERRUPTED = {"CANCELLED", "TIMEOUT", "PREEMPTED", "NODE_FAIL", "BOOT_FAIL", "DEADLINE"}
ENDED = INTERRUPTED | {"COMPLETED", "FAILED", "OUT_OF_MEMORY"}
SCRIPT = "job.sh"

_NO_ANSWER = re.compile(r"timed out|Unable to contact|Zero Bytes|temporarily|Connection (refused|reset)|standby mode")
# The first two would hide jobs from squeue and scancel. The others would make many jobs of one, or block sbatch.
_IGNORED_VARIABLES = re.compile(r"SQUEUE_.*|SCANCEL_.*|SINFO_.*|SBATCH_(ARRAY_INX|WAIT)")


class SlurmError(OSError):
    """A SLURM command failed."""


class NoAnswer(SlurmError):
    """The controller did not answer. It may still have done what it was asked."""


class JobId(NamedTuple):
    number: str
    cluster: str = ""
    """Empty for the cluster that SLURM's commands reach by default."""

    @classmethod
    def parse(cls, text: str) -> "JobId":
        return cls(*text.strip().split(";")[:2])

    def __str__(self) -> str:
        return f"{self.number};{self.cluster}" if self.cluster else self.number


class Listing(NamedTuple):
    state: str
    reason: str
    partitions: str
    walltime: str
    script: str

    def is_from(self, folder: Path) -> bool:
        return self.script.endswith(f"/{folder.name}/{SCRIPT}")


def directives(script: str) -> list[str]:
    """Return the options in a script's #SBATCH lines, which end at its first command."""
    header = takewhile(lambda line: not line.strip() or line.lstrip().startswith("#"), script.splitlines())
    return [word for line in header if line.startswith("#SBATCH") for word in shlex.split(line[7:], comments=True)]


def option(script: str, short: str, long: str) -> str:
    """Return the value that a script gives to an option, or an empty text."""
    values = re.findall(rf"(?:^| )(?:-{short} ?|--{long}[= ])(\S+)", " ".join(directives(script)))
    return values[-1] if values else ""


def test_submission(script: str) -> None:
    _run("sbatch", *directives(script), "--test-only", given=script)


def submit(folder: Path, log: str) -> JobId:
    """Submit the folder's script. Its directives are repeated as options, since SBATCH_ variables override scripts."""
    script = folder / SCRIPT
    options = *directives(script.read_text()), "--parsable", f"--output={log}", f"--error={log}"
    answer = _run("sbatch", *options, str(script))
    if found := re.findall(r"^\d+(?:;\S+)?$", answer, re.MULTILINE):  # sites add banners
        return JobId.parse(found[-1])
    raise NoAnswer(f"sbatch gave no job's number, but: {answer.strip()}")


def queue(clusters: Iterable[str]) -> dict[JobId, Listing]:
    """Return the user's jobs, with those that have just ended."""
    found = {}
    for cluster in sorted(clusters):
        options = "--me", "--all", "--states=all", "--noheader", "--format=%i|%T|%r|%P|%l|%o"
        for line in _run("squeue", *options, *_on(cluster)).splitlines():
            number, *fields = line.split("|", len(Listing._fields))
            if len(fields) == len(Listing._fields):
                found[JobId(number, cluster)] = Listing(*fields)
    return found


def cancel(jobs: Iterable[JobId]) -> None:
    numbers: dict[str, list[str]] = {}
    for job in jobs:
        numbers.setdefault(job.cluster, []).append(job.number)
    errors = []
    for cluster in numbers:
        try:
            _run("scancel", "--quiet", *_on(cluster), *numbers[cluster])
        except SlurmError as error:  # the other clusters may still answer
            errors.append(error)
    if errors:
        raise errors[0]


def describe(field: str, partitions: str, cluster: str) -> list[str]:
    """Return a field of `sinfo` for each node of some partitions, or nothing if SLURM does not tell."""
    chosen = f"--partition={partitions}" if partitions else "--all"  # sinfo refuses the two together
    with suppress(OSError):
        lines = _run("sinfo", chosen, "--Node", "--noheader", f"--format={field}", *_on(cluster)).splitlines()
        return list(dict.fromkeys(line.strip() for line in lines if len(line.split()) == 1))
    return []


def seconds(walltime: str) -> float:
    """Read a time as SLURM prints it: [days-][hours:]minutes:seconds, or a word for no limit."""
    if not (parts := re.fullmatch(r"(?:(\d+)-)?(?:(\d+):)?(\d+):(\d+)", walltime)):
        return math.inf
    return sum(int(part or 0) * unit for part, unit in zip(parts.groups(), (86_400, 3_600, 60, 1), strict=True))


def clean_up(folder: Path, jobs: set[JobId], clusters: set[str]) -> None:
    """Remove a run's folder, and cancel its jobs: those that are known, and any whose number sbatch did not give."""
    shutil.rmtree(folder, ignore_errors=True)  # without the key, a job that starts now ends at once
    for pause in (0.5, 1, 2, 4, 8, 15, 30, *[60] * 30):
        with suppress(SlurmError):
            cancel(jobs)
            jobs = set()
        time.sleep(pause)
        with suppress(SlurmError):
            listed = queue(clusters)
            states = {job: one.state for job, one in listed.items() if one.is_from(folder) and one.state not in ENDED}
            jobs |= {job for job, state in states.items() if state != "COMPLETING"}
            if not jobs and (not states or pause >= 4):
                return


def _on(cluster: str) -> list[str]:
    return [f"--clusters={cluster}"] if cluster else []


def _run(*command: str, given: str = "") -> str:
    environment = {name: value for name, value in os.environ.items() if not _IGNORED_VARIABLES.fullmatch(name)}
    try:
        # In a session of its own, so that Ctrl-C cannot end sbatch before it has told the job's number.
        done = subprocess.run(
            command, input=given.encode(), capture_output=True, env=environment, timeout=120, start_new_session=True
        )
    except subprocess.TimeoutExpired:
        raise NoAnswer(f"{command[0]} did not answer") from None
    if done.returncode:
        message = "; ".join(done.stderr.decode(errors="replace").strip().splitlines()) or f"{command[0]} failed"
        raise (NoAnswer if _NO_ANSWER.search(message) else SlurmError)(message)
    return done.stdout.decode(errors="replace")


def _clean_up_after_driver(folder: str, *clusters: str) -> None:
    """Read the driver's list of jobs whenever it changes, until the pipe closes, by whatever cause."""
    for number in (signal.SIGHUP, signal.SIGINT, signal.SIGTERM):
        signal.signal(number, signal.SIG_IGN)
    jobs: set[JobId] = set()
    for line in sys.stdin:
        if line.endswith("\n"):  # half a number would be another job's
            jobs = set(map(JobId.parse, line.split()))
    clean_up(Path(folder), jobs, {*clusters, *(job.cluster for job in jobs)})


if __name__ == "__main__":
    _clean_up_after_driver(*sys.argv[1:])
