"""The store's lock, as shared file systems and SLURM treat it."""

import errno
import fcntl
import multiprocessing
import os
import time
from contextlib import ExitStack, nullcontext

import pytest

from cvicube.execution import fill
from cvicube.store import lock, open_store
from cvicube.store.lock import beside, holder, locked
from toy_studies import cells_done, compute, toy


@pytest.fixture
def store(tmp_path):
    return tmp_path / "out.zarr"


@pytest.mark.parametrize("code", [errno.ENOLCK, errno.ENOSYS, 524])
def test_a_store_needs_no_flock(store, monkeypatch, code):
    def missing(*_):
        raise OSError(code, os.strerror(code))

    monkeypatch.setattr(fcntl, "flock", missing)
    monkeypatch.setattr(fcntl, "lockf", missing)
    with locked(store), pytest.raises(ValueError, match="is locked"):
        compute(toy(), store)
    assert compute(toy(), store) == 20
    assert list(store.parent.iterdir()) == [store]


@pytest.mark.filterwarnings("ignore:.*fork")
def test_of_many_nodes_that_find_a_dead_drivers_lock_one_gets_it(store):
    beside(store, "owner").write_text("123 dead-node")
    os.utime(beside(store, "owner"), (0, 0))
    forking = multiprocessing.get_context("fork")
    gate, winners = forking.Barrier(12, timeout=120), forking.Value("i", 0)

    def contend():
        lock.socket.gethostname = lambda: f"node{os.getpid()}"
        gate.wait()
        with ExitStack() as stack:
            stack.callback(gate.wait)
            try:
                stack.enter_context(locked(store))
            except ValueError:
                gate.wait()
                return
            with winners.get_lock():
                winners.value += 1
            gate.wait()

    processes = [forking.Process(target=contend) for _ in range(12)]
    for step in (forking.Process.start, forking.Process.join):
        for process in processes:
            step(process)
    assert winners.value == 1


def test_a_node_whose_clock_runs_ahead_respects_the_lock(store, monkeypatch):
    beside(store, "owner").write_text("123 another-node")
    monkeypatch.setattr(time, "time", lambda now=time.time: now() + 3600)
    with pytest.raises(ValueError, match="another-node"), locked(store):
        pass


def test_a_suspended_driver_on_this_node_keeps_its_lock(store):
    with locked(store):
        os.utime(beside(store, "owner"), (0, 0))
        assert holder(store)


def test_a_requeued_job_takes_over_at_once_and_its_earlier_self_stops(store, monkeypatch):
    monkeypatch.setenv("SLURM_JOB_ID", "7")
    with ExitStack() as earlier:
        check = earlier.enter_context(locked(store))
        check()
        monkeypatch.setenv("SLURM_RESTART_COUNT", "1")
        with locked(store):
            with pytest.raises(OSError, match="no longer holds the lock"):
                check()
            earlier.close()
            assert holder(store)


def test_a_driver_that_lost_its_lock_writes_no_more(store):
    with open_store(store, toy()) as opened:
        beside(store, "owner").write_text("123 another-node")
        with pytest.raises(OSError, match="no longer holds the lock"):
            fill(opened, nullcontext())
    assert cells_done(store) == 0


def test_a_process_that_was_killed_as_it_signed_blocks_nobody_for_long(store, monkeypatch):
    monkeypatch.setattr(lock, "SIGNING_SECONDS", 0.1)
    beside(store, "signing").touch()
    beside(store, "owner").touch()
    with locked(store):
        assert holder(store)
