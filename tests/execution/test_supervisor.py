"""The supervisor against a stand-in for SLURM's commands, for what a local SLURM cannot do or would take hours to.

The stand-in's output follows the manuals of sbatch, squeue and scancel, and the messages of SLURM 22.05.
"""

import re
import socket
import subprocess
from contextlib import suppress
from io import BytesIO
from pathlib import Path
from types import SimpleNamespace

import dask
import pytest
from hypothesis import given
from hypothesis import strategies as st

from cvicube.execution import slurm, slurm_commands, supervisor
from cvicube.execution.address import scheduler_address
from cvicube.execution.pool import WorkersDying
from cvicube.execution.profile import Profile
from cvicube.execution.supervisor import Supervisor

TIMED_OUT = "error: Batch job submission failed: Socket timed out on send/recv operation"
EVENTS = ["hide", "lose", "down", "work", "end", "held", "requeue", "completing", "wait"]


class Site:
    """A SLURM and a clock. `script` may change them before each command, and return an error for it."""

    def __init__(self, patch, folder, count=3, **keys):
        self.jobs, self.calls, self.now, self.most_live = {}, [], 0.0, 0
        self.new = {"state": "PENDING", "reason": "Priority", "partitions": "short"}
        self.script, self.loses_answers, self.hides, self.sinfo = lambda program: None, False, False, ""
        patch.setattr(slurm_commands.subprocess, "run", self.run)
        patch.setattr(slurm_commands.time, "sleep", self.wait)
        patch.setattr(supervisor, "monotonic", lambda: self.now)
        self.profile = Profile.load({"cores": 1, "memory": "1GB", "log_directory": str(folder)} | keys)
        self.folder = folder / ".run-0-0-test"
        self.folder.mkdir(exist_ok=True)
        (self.folder / "job.sh").write_text(self.profile.preview())
        self.supervisor = Supervisor(self.profile, count, SimpleNamespace(close=lambda: None), self.folder)
        self.supervisor._cleaner = SimpleNamespace(stdin=BytesIO())

    def run(self, command, **_):
        program, cluster = command[0], "".join(re.findall(r"--clusters=(\w+)", " ".join(command)))
        self.calls.append(program)
        out, error = "", self.script(program)
        if error or "--test-only" in command:
            pass
        elif program == "sbatch":
            number = str(len(self.jobs) + 1)
            self.jobs[number] = SimpleNamespace(cluster=cluster, script=command[-1], **self.new)
            self.most_live = max(self.most_live, len(self.live()))
            out, error = f"Welcome!\n{number}{cluster and ';'}{cluster}\n", self.loses_answers and TIMED_OUT
        elif program == "squeue":
            out = f"CLUSTER: {cluster}\n" if cluster else ""
            for number, job in self.jobs.items():
                if job.cluster == cluster and not self.hides:
                    out += f"{number}|{job.state}|{job.reason}|{job.partitions}|30:00|{job.script}\n"
        elif program == "scancel":
            for number in set(command) & set(self.live()):
                if self.jobs[number].cluster == cluster:
                    self.jobs[number].state = "CANCELLED"
        else:
            out = self.sinfo
        return subprocess.CompletedProcess(command, int(bool(error)), out.encode(), (error or "").encode())

    def live(self):
        return [number for number, job in self.jobs.items() if job.state not in slurm_commands.ENDED]

    def wait(self, seconds):
        self.now += seconds

    def watch(self, seconds, meanwhile=lambda: None):
        """Run the supervisor's own loop for so long, and raise its failure."""
        end = self.now + seconds

        def wait(pause):
            self.wait(pause)
            meanwhile()
            return self.now > end

        self.supervisor._closing.wait = wait
        self.supervisor._watch()
        if self.supervisor.failure:
            raise self.supervisor.failure

    def work(self, number):
        self.jobs[number].state = "RUNNING"
        activity = self.supervisor.activity
        activity.add_worker(SimpleNamespace(workers={number: SimpleNamespace(name=f"job-{number}-0")}), number)
        activity.transition("task", "processing", "memory", worker=number)

    def lose(self, number, state):
        self.jobs[number].state = state
        self.supervisor.activity.remove_worker(None, number)

    def close(self):
        told = self.supervisor._cleaner.stdin.getvalue().decode().splitlines() or [""]
        jobs = set(map(slurm_commands.JobId.parse, told[-1].split()))
        slurm_commands.clean_up(self.folder, jobs, set(self.profile.clusters or [""]))
        assert not self.live()


@pytest.fixture
def site(monkeypatch, tmp_path):
    return Site(monkeypatch, tmp_path)


def test_jobs_are_followed_to_another_cluster(monkeypatch, tmp_path):
    site = Site(monkeypatch, tmp_path, job_extra_directives=["--clusters=far"])
    site.watch(600)
    assert [job.cluster for job in site.jobs.values()] == ["far"] * 3
    site.close()


def test_jobs_that_squeue_hides_are_kept_if_they_work_and_otherwise_cancelled_before_they_are_replaced(site):
    site.hides = True
    site.watch(10)
    site.work("1")
    site.watch(400)
    assert site.most_live == 3 < len(site.jobs)
    assert "1" in site.live()
    site.lose("1", "TIMEOUT")
    with pytest.raises(WorkersDying, match="squeue does not list it"):
        site.watch(3600)
    site.close()


def test_a_job_whose_number_was_lost_is_found_and_cancelled(site):
    site.loses_answers = True
    site.watch(600)
    assert len(site.jobs) == 3
    site.supervisor._cleaner.stdin = BytesIO()  # as if the driver was killed before it could tell
    site.close()


@given(st.lists(st.sampled_from(EVENTS), max_size=30))
def test_whatever_happens_there_are_never_too_many_jobs_and_none_is_left(tmp_path_factory, events):
    with pytest.MonkeyPatch.context() as patch:
        site, is_down = Site(patch, tmp_path_factory.getbasetemp()), False
        site.script = lambda program: is_down and "error: Unable to contact slurm controller (connect failure)"
        with suppress(WorkersDying):
            for event in events:
                site.hides ^= event == "hide" and not site.loses_answers
                site.loses_answers ^= event == "lose" and not site.hides
                is_down ^= event == "down"
                for number in site.live()[:1]:
                    if event == "work":
                        site.work(number)
                    states = {"end": "FAILED", "held": "SPECIAL_EXIT", "requeue": "PENDING", "completing": "COMPLETING"}
                    if event in states:
                        site.lose(number, states[event])
                site.watch(200 if event == "wait" else 61)
        assert site.most_live <= 3
        is_down = site.hides = False
        site.close()


@pytest.mark.parametrize("reason", ["launch failed requeued held", "JobHeldAdmin", "JobHoldMaxRequeue"])
def test_held_jobs_are_replaced_until_it_is_plain_that_all_will_be(site, reason):
    site.new["reason"] = reason
    with pytest.raises(WorkersDying, match=reason):
        site.watch(600)
    assert (len(site.jobs), site.most_live) == (9, 3)


def test_submissions_have_a_hard_bound_even_when_every_job_does_some_work(site):
    def churn():
        for number in site.live():
            site.work(number)
            site.lose(number, "PREEMPTED")

    with pytest.raises(WorkersDying, match="36 SLURM jobs were submitted in 10 minutes"):
        site.watch(3600, churn)
    assert len(site.jobs) == 36


def test_the_shortest_walltime_stays_within_the_bound(site):
    def time_out():
        for number in site.live():
            site.work(number)
            if site.now % 60 == 0:
                site.lose(number, "TIMEOUT")

    site.watch(3600 - 1, time_out)
    assert len(site.jobs) == 3 * 60


def test_a_node_on_which_every_job_fails_neither_floods_the_queue_nor_stops_the_others(site):
    site.watch(1)
    site.work("1")
    site.new["state"] = site.jobs["2"].state = site.jobs["3"].state = "FAILED"
    site.watch(3600)
    assert len(site.jobs) < 20


@pytest.mark.parametrize("state", ["RUNNING", "COMPLETING"])
def test_a_job_on_a_silent_node_is_replaced_before_slurm_notices(site, state):
    site.watch(1)
    site.work("1")
    site.lose("1", state)
    site.watch(100)
    assert len(site.jobs) == 3
    site.watch(200)
    assert site.live() == ["2", "3", "4"]


def test_the_controller_is_asked_sparingly(site):
    site.watch(3600)
    assert site.calls.count("squeue") <= 65

    def restart_a_worker():
        site.lose("1", "RUNNING")
        site.work("1")

    site.calls.clear()
    site.watch(600, restart_a_worker)
    assert site.calls.count("squeue") <= 80
    site.calls.clear()
    site.close()
    assert site.calls == ["scancel", "squeue"]


def test_the_end_waits_for_a_controller_that_is_down(site):
    site.watch(1)
    site.script = lambda program: site.now < 300 and "error: Unable to contact slurm controller (connect failure)"
    site.close()


def test_of_several_partitions_one_with_enough_time_is_awaited(site):
    site.new |= {"reason": "PartitionTimeLimit", "partitions": "short,long"}
    site.sinfo = "5:00\n1-00:00:00\n"
    site.watch(600)
    site.sinfo = "5:00\n29:00\n"
    with pytest.raises(ValueError, match="never start"):
        site.watch(600)


def test_time_outs_at_the_start_are_tried_again(site, monkeypatch):
    monkeypatch.setattr(slurm.shutil, "which", str)
    site.script = lambda program: len(site.calls) % 3 == 1 and TIMED_OUT
    slurm._check(site.profile)
    site.calls.clear()
    site.watch(120)
    assert len(site.jobs) == 3
    site.script = lambda program: TIMED_OUT
    with pytest.raises(ConnectionError, match="Socket timed out"):
        slurm._check(site.profile)


def test_half_a_number_from_a_killed_driver_cancels_nothing(site, monkeypatch):
    monkeypatch.setattr(slurm_commands.signal, "signal", lambda *_: None)
    monkeypatch.setattr("sys.stdin", ["22\n", "22 1"])
    site.jobs["1"] = SimpleNamespace(cluster="", script="/another.sh", **site.new)
    slurm_commands._clean_up_after_driver(str(site.folder), "")
    assert site.live() == ["1"]
    assert not Path(site.folder).exists()


def test_a_name_that_is_loopback_is_refused_when_the_nodes_are_unknown(site, monkeypatch):
    monkeypatch.setattr(socket, "gethostname", lambda: "127.0.1.1")
    with pytest.raises(ValueError, match="only this machine can reach; set `interface`"):
        scheduler_address(site.profile)


def test_dasks_own_interface_reaches_the_scheduler_and_the_workers(site):
    with dask.config.set({"jobqueue.slurm.interface": "lo"}):
        profile = Profile.load({"cores": 1, "memory": "1GB"})
    assert scheduler_address(profile) == {"host": "127.0.0.1"}
    assert "--interface lo" in profile.preview()
