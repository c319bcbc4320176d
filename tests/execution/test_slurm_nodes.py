"""A real SLURM of three nodes, each with its own network and /tmp. A disturbed study must equal the local run."""

import os
import subprocess
import sys
import time
from contextlib import suppress
from pathlib import Path

import psutil
import pytest

from slurm_runs import CLUSTER, CRAWL, Run, eventually, local_slurm
from toy_studies import cells_done

pytestmark = pytest.mark.slurm

NODES = ["node1", "node2", "node3"]
SIGN = "'SLURM_JOB_ID' in os.environ and open('worked-' + os.environ['SLURM_JOB_ID'], 'w').close()"


def control(*arguments):
    subprocess.run([CLUSTER / "local-slurm", *arguments], check=True)


class RunOnNodes(Run):
    where = CLUSTER / "local-slurm", "on", "login", "--"

    def __init__(self, folder):
        super().__init__(folder, f"{SIGN}; {CRAWL}", queue="local")
        self.study.write_text(self.study.read_text().replace("'parts.py:plain'", "'kmeans'").replace("rand", "dunn"))

    def working(self, count, but=()):
        """Wait until so many running jobs, none of them in `but`, have computed cells. Return each one's node."""

        def nodes():
            live = dict(line.split("@") for line in self.jobs(fields="%i@%N"))
            assert len(live) <= count
            found = {job: node for job, node in live.items() if node and (self.folder / f"worked-{job}").exists()}
            return len(found.keys() - set(but)) == count and cells_done(self.store) and found

        return eventually(nodes)

    def set_state(self, node, state):
        self.call("scontrol", "update", f"NodeName={node}", f"State={state}", "Reason=test")


@pytest.fixture
def run(tmp_path):
    with local_slurm(nodes=3, shared=[tmp_path]):
        yield RunOnNodes(tmp_path)


def test_a_link_that_is_cut_for_a_minute_and_a_node_that_dies_meanwhile(run):
    driver = run.start(jobs=3)
    (cut_job, cut), (_, dead), _ = run.working(3).items()
    control("cut", cut)
    control("crash", dead)
    before = cells_done(run.store)
    time.sleep(60)
    assert cells_done(run.store) > before
    run.set_state(dead, "DOWN")  # as SLURM does after five minutes
    control("restore", cut)
    eventually(lambda: (jobs := run.jobs()) and len(jobs) == 3 and cut_job not in jobs)
    assert "A worker was lost" in run.let_finish(driver)


def test_50_ms_of_delay_on_every_link(run):
    for node in NODES:
        control("delay", node, "50")
    timing = "import socket, time; t = time.time(); socket.create_connection(('node1', 6818)); print(time.time() - t)"
    assert float(run.call(sys.executable, "-c", timing)) >= 0.1
    driver = run.start(jobs=3)
    assert sorted(run.working(3).values()) == NODES
    assert "Replacing" not in run.let_finish(driver)


def test_a_held_job_is_replaced_and_the_second_job_compiles_nothing_on_its_fresh_node(run, monkeypatch):
    (run.folder / "cache").mkdir()
    monkeypatch.setenv("XDG_CACHE_HOME", str(run.folder / "cache"))
    monkeypatch.delenv("NUMBA_CACHE_DIR", raising=False)
    driver = run.start()
    [(first, node)] = run.working(1).items()
    run.set_state(node, "DRAIN")
    run.call("scontrol", "requeuehold", first)  # as SLURM does after a failed prolog
    [(second, other)] = run.working(1, but=[first]).items()
    assert f"job {first} (held" in run.let_finish(driver)
    logs = [(run.folder / f"cvicube-logs/cvicube-{job}.log").read_text() for job in (first, second)]
    assert ["compiling" in log for log in logs] == [True, False]
    assert other != node


def test_a_restart_of_the_controller(run):
    driver = run.start(jobs=2)
    cancelled, kept = run.working(2)
    run.call("scancel", cancelled)  # so that the driver has something to ask of SLURM
    control("restart", "12")
    assert kept in run.working(2, but=[cancelled])
    run.let_finish(driver)


def test_a_driver_that_is_requeued_on_another_node(run, monkeypatch):
    monkeypatch.setenv("PATH", f"{Path(sys.executable).parent}:{os.environ['PATH']}")
    driver = run.call("sbatch", "--parsable", CLUSTER / "driver.sbatch", *run.arguments).strip()
    [worker] = run.working(1)

    def place():
        return run.call("squeue", "-h", "--states=RUNNING", "--format=%N", f"--jobs={driver}").strip()

    # Its node dies, so it cleans up nothing: the lock, the key and a job that has gone back to the queue all stay.
    control("crash", first := place())
    run.call("scontrol", "requeuehold", worker)
    run.set_state(first, "DOWN")
    (run.folder / "go").touch()
    assert eventually(place) != first
    eventually(lambda: not place())
    assert "2,000 of 2,000 cells done" in (run.folder / f"cvicube-driver-{driver}.log").read_text()
    run.assert_right()


GUARDED = """
import socket, subprocess, sys
import cvicube
from cvicube.execution import spread

STRANGER = '''
import socket, sys
from distributed import Client, Security
from distributed.comm.addressing import get_address_host_port
socket.create_connection(get_address_host_port(sys.argv[1])).close()
print("reached")
for address, security in ((sys.argv[1], Security.temporary()), (sys.argv[1].replace("tls", "tcp"), None)):
    try:
        Client(address, security=security, timeout=2)
    except OSError:
        print("refused")
'''
with cvicube.slurm_cluster("profile.yaml") as client:
    print(client.scheduler.address.rpartition(":")[0])
    print(*spread(lambda _: socket.gethostname()[:4], [0], client), flush=True)
    subprocess.run([sys.argv[1], "on", "node3", "--", sys.executable, "-c", STRANGER, client.scheduler.address])
"""


def test_a_driver_whose_name_is_loopback_is_reached_by_its_workers_and_by_nobody_without_the_key(run):
    renamed = "unshare", "--uts", "sh", "-c", 'hostname localhost && exec "$@"', "sh"
    said = run.call(*renamed, sys.executable, "-c", GUARDED, CLUSTER / "local-slurm")
    assert said.split() == ["tls://203.0.113.254", "node", "reached", "refused", "refused"]


def test_an_interface_that_the_nodes_cannot_reach_is_refused_before_any_job(run, monkeypatch):
    monkeypatch.setenv("DASK_JOBQUEUE__SLURM__INTERFACE", "lo")
    assert "127.0.0.1, which only this machine can reach" in run.refusal()
    assert not run.jobs("all")


@pytest.mark.parametrize("nodes", [0, 2])
def test_local_slurm_leaves_nothing_when_it_is_killed(nodes):
    def is_gone(process):
        with suppress(psutil.NoSuchProcess):
            return process.status() == psutil.STATUS_ZOMBIE
        return True

    with local_slurm(nodes) as script:
        folder = Path(os.environ["SLURM_CONF"]).parent
        if nodes:
            control("delay", "node1", "1")
            control("on", "node1", "--", "sh", "-c", f"touch /tmp/{folder.name}.mine && test $(hostname) = node1")
            control(
                "on", "node2", "--", "sh", "-c", f'test ! -e /tmp/{folder.name}.mine -a -z "$(ip route list default)"'
            )
            assert not Path(os.environ["SLURM_CONF"]).read_text()
        processes = psutil.Process(script.pid).children(recursive=True)
        assert {"slurmctld", "slurmd"} <= {process.name() for process in processes if not is_gone(process)}
        script.kill()
        eventually(lambda: not folder.exists() and all(map(is_gone, processes)))
