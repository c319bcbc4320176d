"""A real SLURM: the one that SLURM_CONF names, or else one started for these tests."""

import os
import shutil
import signal
import stat
import subprocess
import sys
from pathlib import Path
from uuid import uuid4

import psutil
import pytest
import yaml
from distributed import Client, Security

import cvicube
from cvicube.execution import slurm_cluster, spread
from cvicube.store import open_cube
from toy_studies import assert_same, cells_done, finish, start, study_file, until

pytestmark = [pytest.mark.slurm, pytest.mark.xdist_group("slurm")]

CLUSTER = Path(__file__).parents[2] / "cluster"
# Cells crawl until the file `go` exists, so that a test decides when its study may end.
CRAWL = "time.sleep(0.2 * (os.environ.get('SLURM_JOB_ID') is not None and not os.path.exists('go')))"


@pytest.fixture(scope="module", autouse=True)
def slurm():
    if "SLURM_CONF" in os.environ:
        yield
        return
    if not shutil.which("slurmd", path=f"{os.environ['PATH']}:/usr/sbin") and os.environ.get("CI") != "true":
        pytest.skip("SLURM is not installed: apt-get install slurm-wlm munge")
    hold = [CLUSTER / "local-slurm", "run", "--", "sh", "-c", 'echo "$SLURM_CONF"; cat']
    with (
        subprocess.Popen(hold, stdin=subprocess.PIPE, stdout=subprocess.PIPE, text=True) as daemons,
        pytest.MonkeyPatch.context() as patch,
    ):
        configuration = daemons.stdout.readline().strip()
        assert configuration, "SLURM did not start"
        patch.setenv("SLURM_CONF", configuration)
        yield


class Run:
    """A study and a profile in a folder, with jobs that can be told from any others."""

    def __init__(self, folder, body=CRAWL, realizations=1000, **keys):
        self.folder, self.name, self.store = folder, uuid4().hex, folder / "out.zarr"
        self.study = study_file(folder, body, realizations, name="$(touch oops); 'x' y")
        self.keys = yaml.safe_load((CLUSTER / "local.yaml").read_text()) | {"job_name": self.name} | keys
        (folder / "profile.yaml").write_text(yaml.safe_dump(self.keys))
        self.arguments = self.study, "-o", self.store, "--slurm", folder / "profile.yaml"

    def start(self, jobs=1):
        return start("run", *self.arguments, "--jobs", jobs, cwd=self.folder)

    def jobs(self, states="PENDING,RUNNING"):
        query = ["squeue", "--noheader", "--format=%i", f"--name={self.name}", f"--states={states}"]
        return subprocess.check_output(query, text=True).split()

    def let_finish(self, driver):
        (self.folder / "go").touch()
        done = finish(driver)
        assert done.returncode == 0, done.stderr
        assert_same(open_cube(self.store), cvicube.run(self.study))
        self.assert_tidy()
        return done.stderr

    def refusal(self):
        done = finish(self.start())
        assert done.returncode == 1
        assert "Traceback" not in done.stderr.replace("  Traceback", "")  # a log's tail is indented
        self.assert_tidy()
        return done.stderr[f"\n{done.stderr}".index("\nError: ") :]

    def assert_tidy(self):
        assert not self.jobs()
        assert not list(self.folder.rglob("*.pem")) + list(self.folder.rglob("oops"))


@pytest.fixture(scope="module", autouse=True)
def short_walltime(slurm, tmp_path_factory):
    """Start the walltime test first, so that the others run while it waits for SLURM's shortest limit."""
    run = Run(tmp_path_factory.mktemp("walltime"), realizations=5000, walltime="00:01:00")
    driver = run.start()
    yield run, driver
    driver.terminate()
    driver.wait()


def test_a_study_completes_through_a_scancel_of_every_job(tmp_path):
    folder = tmp_path / "it's 100%j; $(touch oops)"
    folder.mkdir()
    run = Run(folder, cores=2)
    driver = run.start(jobs=2)
    until(lambda: cells_done(run.store))
    [key] = folder.rglob("key.pem")
    assert (stat.S_IMODE(key.stat().st_mode), stat.S_IMODE(key.parent.stat().st_mode)) == (0o600, 0o700)
    cancelled = run.jobs()
    subprocess.run(["scancel", *cancelled], check=True)
    until(lambda: len(set(run.jobs()) - set(cancelled)) == len(cancelled) == 2)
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


def test_workers_that_keep_dying_end_with_the_tail_of_a_log(tmp_path):
    run = Run(tmp_path, "print('last words', flush=True); os.kill(os.getppid(), 9); os._exit(1)")
    run.study.write_text(run.study.read_text().replace("'parts.py:plain', ", ""))
    message = run.refusal()
    assert "keep" in message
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
    finish(driver)
    if stop == signal.SIGKILL:
        until(lambda: not run.jobs())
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


def test_the_driver_runs_as_a_job(tmp_path):
    run = Run(tmp_path, "pass", realizations=5)
    path = f"{Path(sys.executable).parent}:{os.environ['PATH']}"
    submit = ["sbatch", f"--job-name={run.name}", CLUSTER / "driver.sbatch", *run.arguments]
    subprocess.run(submit, cwd=tmp_path, env=os.environ | {"PATH": path}, check=True)
    until(lambda: not run.jobs())
    assert "10 of 10 cells done" in next(tmp_path.glob("cvicube-driver-*.log")).read_text()


def test_local_slurm_keeps_the_folder_and_path_and_returns_the_exit_code(tmp_path):
    script = 'sinfo >/dev/null && echo "$PWD" && echo "$PATH" && echo "$SLURM_CONF" && exit 7'
    done = subprocess.run([CLUSTER / "local-slurm", "run", "--", "sh", "-c", script], cwd=tmp_path, capture_output=True)
    folder, path, configuration = done.stdout.decode().splitlines()
    assert (done.returncode, folder, path) == (7, str(tmp_path), os.environ["PATH"])
    assert not Path(configuration).parent.exists()


def test_a_study_completes_through_a_walltime(short_walltime):
    run, driver = short_walltime
    until(lambda: run.jobs("TIMEOUT") and run.jobs())
    assert 0 < cells_done(run.store) < 10000
    assert "TIMEOUT" in run.let_finish(driver)
