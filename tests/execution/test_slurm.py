"""A real SLURM of one node, on loopback."""

import os
import signal
import stat
import subprocess
import sys
from pathlib import Path

import numpy as np
import psutil
import pytest
from distributed import Client, Security

from cvicube.execution import slurm_cluster, spread
from slurm_runs import CLUSTER, PATIENCE, Run, eventually, local_slurm
from toy_studies import cells_done, command, finish

pytestmark = [pytest.mark.slurm, pytest.mark.xdist_group("slurm")]


@pytest.fixture(scope="module", autouse=True)
def slurm():
    with local_slurm():
        yield


@pytest.fixture(scope="module", autouse=True)
def short_walltime(slurm, tmp_path_factory):
    """Start the walltime test first, so that the others run while it waits for SLURM's shortest limit."""
    run = Run(tmp_path_factory.mktemp("walltime"), walltime="00:01:00")
    return run, run.start()


def test_a_study_completes_through_a_scancel_of_every_job(tmp_path):
    folder = tmp_path / "it's 100%j; $(touch oops)"
    folder.mkdir()
    run = Run(folder)
    driver = run.start(jobs=2)
    eventually(lambda: cells_done(run.store))
    [key] = folder.rglob("key.pem")
    assert (stat.S_IMODE(key.stat().st_mode), stat.S_IMODE(key.parent.stat().st_mode)) == (0o600, 0o700)
    cancelled = run.jobs()
    subprocess.run(["scancel", *cancelled], check=True)
    eventually(lambda: len(set(run.jobs()) - set(cancelled)) == len(cancelled) == 2)
    assert "CANCELLED" in run.let_finish(driver)


@pytest.mark.parametrize(
    ("keys", "cause"),
    [
        ({"queue": "nowhere"}, "invalid partition"),
        ({"memory": "900TB"}, "node configuration is not available"),
        ({"walltime": "300-00:00:00"}, "walltime 300-00:00:00), which is beyond a limit: partition"),
        ({"python": f"{sys.executable} -S"}, "no module named 'distributed'"),
        ({"job_script_prologue": ["echo no such module; exit 3"]}, "no such module"),
    ],
    ids=["partition", "memory", "walltime", "no dask", "prologue"],
)
def test_a_profile_that_cannot_work_ends_with_the_cause(tmp_path, keys, cause):
    assert cause in Run(tmp_path, **keys).refusal().lower()


def test_a_cell_that_takes_every_job_with_it_stays_pending_and_the_tail_of_a_log_is_shown(tmp_path):
    end_job = "os.system('scancel $SLURM_JOB_ID'); time.sleep(60)"
    run = Run(tmp_path, f"print('last words', flush=True); {end_job}", realizations=1)
    run.study.write_text(run.study.read_text().replace("'parts.py:plain', ", ""))
    message = run.refusal()
    assert "1 of 1 cells lost their worker each time, and are still pending" in message
    assert "last words" in message


def test_a_worker_that_cannot_import_the_study_ends_with_the_cause(tmp_path):
    (tmp_path / "broken").mkdir()
    (tmp_path / "broken" / "cvicube.py").write_text("raise ImportError('not on this node')")
    run = Run(tmp_path, job_script_prologue=["export PYTHONPATH=broken"])
    assert "a worker cannot import the work: ImportError: not on this node" in run.refusal()
    assert cells_done(run.store) == 0


@pytest.mark.parametrize("stop", [signal.SIGINT, signal.SIGKILL], ids=["ctrl-c", "kill -9"])
def test_pending_jobs_show_their_reason_and_end_with_the_driver(tmp_path, stop):
    run = Run(tmp_path, job_extra_directives=["--begin=now+1hour"])
    driver = run.start(jobs=2)
    assert any("2 for BeginTime" in line for line in driver.stderr)
    driver.send_signal(stop)
    assert finish(driver, PATIENCE).returncode in (130, -signal.SIGKILL)
    if stop == signal.SIGKILL:
        eventually(lambda: not run.jobs())
    run.assert_tidy()


def test_slurm_cluster_yields_a_client_for_any_work(tmp_path):
    run = Run(tmp_path, log_directory=str(tmp_path / "logs"))
    with slurm_cluster(run.keys, jobs=1) as client:
        assert client.scheduler.address.startswith("tls://127.0.0.1")
        names = "SLURM_JOB_ID", "OMP_NUM_THREADS", "MALLOC_TRIM_THRESHOLD_"
        assert spread(lambda name: os.environ[name], names, client) == [*run.jobs(), "1", str(2**28)]
        [listening] = spread(lambda _: psutil.Process().net_connections(), [0], client)
        assert {connection.laddr.ip for connection in listening} == {"127.0.0.1"}
        with pytest.raises(OSError):
            Client(client.scheduler.address, security=Security.temporary(), timeout=1)
    run.assert_tidy()


def test_a_tool_gives_on_slurm_what_it_gives_here(tmp_path):
    run = Run(tmp_path, cores=2)
    np.savetxt(tmp_path / "points.csv", np.random.default_rng(0).normal(size=(40, 3)), delimiter=",")
    arguments = "consensus", "points.csv", "-k", "2:3", "--format", "csv"
    here, there = (command(*arguments, *where, cwd=tmp_path) for where in ([], ["--slurm", "profile.yaml"]))
    assert (there.returncode, there.stdout) == (0, here.stdout)
    assert run.jobs("CANCELLED")
    run.assert_tidy()


def test_the_shells_variables_neither_hide_jobs_nor_override_the_profile(tmp_path, monkeypatch):
    run = Run(tmp_path, queue="local", job_extra_directives=["--begin=now+1hour"])
    with monkeypatch.context() as patch:
        for name in ["SQUEUE_PARTITION", "SQUEUE_NAMES", "SQUEUE_ACCOUNT", "SCANCEL_PARTITION", "SBATCH_PARTITION"]:
            patch.setenv(name, "elsewhere")
        for name, value in {"TIMELIMIT": "7", "MEM_PER_CPU": "9G", "ARRAY_INX": "1-5", "WCKEY": "kept"}.items():
            patch.setenv(f"SBATCH_{name}", value)
        driver = run.start(jobs=3)
    assert any("3 for BeginTime" in line for line in driver.stderr)
    assert run.jobs("all", "%P,%l,%m") == ["local,30:00,2G"] * 3
    driver.terminate()
    finish(driver, PATIENCE)
    run.assert_tidy()


def test_a_job_waits_for_the_one_of_its_partitions_that_can_take_it(tmp_path):
    for partition in ("short MaxTime=5", "long MaxTime=60 State=DOWN"):
        subprocess.run(["scontrol", "create", *f"PartitionName={partition} Nodes=ALL".split()], check=True)
    run = Run(tmp_path, queue="long,short")
    driver = run.start()
    assert any("jobs pending: 1 for Partition" in line for line in driver.stderr)
    subprocess.run(["scontrol", "update", "PartitionName=long", "State=UP"], check=True)
    run.let_finish(driver)
    (tmp_path / "longer").mkdir()
    assert "beyond a limit" in Run(tmp_path / "longer", queue="long,short", walltime="02:00:00").refusal()


def test_local_slurm_keeps_the_folder_and_path_and_returns_the_exit_code(tmp_path):
    script = 'sinfo >/dev/null && echo "$PWD" && echo "$PATH" && echo "$SLURM_CONF" && exit 7'
    done = subprocess.run([CLUSTER / "local-slurm", "run", "--", "sh", "-c", script], cwd=tmp_path, capture_output=True)
    folder, path, configuration = done.stdout.decode().splitlines()
    assert (done.returncode, folder, path) == (7, str(tmp_path), os.environ["PATH"])
    assert not Path(configuration).parent.exists()


def test_a_study_completes_through_a_walltime(short_walltime):
    run, driver = short_walltime
    eventually(lambda: run.jobs("TIMEOUT") and run.jobs())
    assert 0 < cells_done(run.store) < 2000
    assert "TIMEOUT" in run.let_finish(driver)
