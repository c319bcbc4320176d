"""Studies on a real SLURM that `cluster/local-slurm` starts."""

import os
import shutil
import subprocess
import sys
import time
from contextlib import contextmanager
from pathlib import Path
from uuid import uuid4

import pytest
import yaml

import cvicube
from cvicube.store import open_cube
from toy_studies import assert_same, finish, start, study_file, until

CLUSTER = Path(__file__).parents[1] / "cluster"
# Cells crawl until the file `go` exists, so that a test decides when its study may end.
CRAWL = "time.sleep(2 * ('SLURM_JOB_ID' in os.environ and not os.path.exists('go')))"
PATIENCE = 600  # seconds, for what takes a few on an idle machine

_drivers = []


def eventually(condition):
    return until(lambda: condition() or time.sleep(0.5), PATIENCE)


@contextmanager
def local_slurm(nodes=0, shared=()):
    """Start SLURM, and set SLURM_CONF. Nodes share the folders `shared`, even if they lie under /tmp."""
    programs = ["slurmd", "ip", "nft", "vde_switch", "wirefilter"] if nodes else ["slurmd"]
    if os.environ.get("CI") != "true":
        if missing := [name for name in programs if not shutil.which(name, path=f"{os.environ['PATH']}:/usr/sbin")]:
            pytest.skip(f"{', '.join(missing)} is not installed; see cluster/local-slurm --help")
        if nodes and os.geteuid():
            pytest.skip("a SLURM of several nodes needs root")
    hold = ["sh", "-c", 'echo "$SLURM_CONF"; exec cat', sys.prefix, *shared]
    command = [CLUSTER / "local-slurm", "run", *(["--nodes", str(nodes)] if nodes else []), "--", *hold]
    with (
        subprocess.Popen(command, stdin=subprocess.PIPE, stdout=subprocess.PIPE, text=True) as daemons,
        pytest.MonkeyPatch.context() as patch,
    ):
        configuration = daemons.stdout.readline().strip()
        assert configuration, "SLURM did not start"
        patch.setenv("SLURM_CONF", configuration)
        try:
            yield daemons
        finally:
            while _drivers:  # those of a failed test cancel their jobs while SLURM still answers
                with _drivers.pop() as driver:
                    driver.terminate()


class Run:
    """A study and a profile in a folder, with jobs that can be told from any others."""

    where = ()
    """The words that run a command on the host that submits jobs."""

    def __init__(self, folder, body=CRAWL, realizations=1000, **keys):
        self.folder, self.name, self.store = folder, uuid4().hex, folder / "out.zarr"
        self.study = study_file(folder, body, realizations, name="$(touch oops); 'x' y")
        keys = {"job_name": self.name, "death_timeout": PATIENCE} | keys
        self.keys = yaml.safe_load((CLUSTER / "local.yaml").read_text()) | keys
        (folder / "profile.yaml").write_text(yaml.safe_dump(self.keys))
        self.arguments = self.study, "-o", self.store, "--slurm", folder / "profile.yaml"

    def start(self, jobs=1):
        driver = start("run", *self.arguments, "--jobs", jobs, cwd=self.folder, where=self.where)
        _drivers.append(driver)
        return driver

    def call(self, *command):
        return subprocess.check_output([*self.where, *command], cwd=self.folder, text=True)

    def jobs(self, states="PENDING,RUNNING", fields="%i"):
        return self.call("squeue", "-h", f"--format={fields}", f"--name={self.name}", f"--states={states}").split()

    def let_finish(self, driver):
        (self.folder / "go").touch()
        done = finish(driver, PATIENCE)
        assert done.returncode == 0, done.stderr
        self.assert_right()
        return done.stderr

    def refusal(self):
        done = finish(self.start(), PATIENCE)
        assert done.returncode == 1
        assert "Traceback" not in done.stderr.replace("  Traceback", "")  # a log's tail is indented
        self.assert_tidy()
        return done.stderr[f"\n{done.stderr}".index("\nError: ") :]

    def assert_right(self):
        assert_same(open_cube(self.store), cvicube.run(self.study))
        self.assert_tidy()

    def assert_tidy(self):
        assert not self.jobs()
        assert not list(self.folder.rglob("*.pem")) + list(self.folder.rglob("oops"))
