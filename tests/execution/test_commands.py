"""`run`, `status` and `init`, as a user types them."""

import json
import os
import signal
import time

import psutil
import pytest
from distributed import LocalCluster
from typer.main import get_command
from typer.testing import CliRunner

import cvicube
from cvicube.cli import app
from cvicube.execution.profile import Profile
from cvicube.store import open_cube, summarize
from toy_studies import assert_same, cells_done, command, finish, start, study_file, until

NAP = "time.sleep(float(os.environ.get('NAP', 0)))"


@pytest.fixture
def here(tmp_path, monkeypatch):
    """Run a command in this process and in an empty folder."""
    monkeypatch.chdir(tmp_path)
    return lambda *arguments: CliRunner().invoke(app, list(arguments), catch_exceptions=False).stdout


def test_failed_cells_give_a_count_and_a_non_zero_exit(tmp_path, here):
    study_file(tmp_path, "assert X[0, 0] < 0, 'too far right'", realizations=8)
    done = command("run", "study.toml", "-o", "out.zarr", "--workers", 1, cwd=tmp_path)
    failed = summarize(tmp_path / "out.zarr").failed
    assert 0 < failed < 8
    assert done.returncode == 1
    assert f"{failed} of 16 cells failed" in done.stderr
    assert "algorithm odd: AssertionError: too far right" in done.stderr
    assert "Traceback" not in done.stderr
    report = here("status", "out.zarr", "--verify")
    assert f"{16 - failed} of 16 cells" in report
    assert "too far right" in report


def test_the_same_command_continues_after_kills_and_ctrl_c(tmp_path):
    study, store = study_file(tmp_path, NAP, realizations=2000), tmp_path / "out.zarr"
    arguments = "run", study, "-o", store, "--workers", 1
    for delay, stop in [(0.0, signal.SIGKILL), (0.13, signal.SIGKILL), (0.05, signal.SIGINT)]:
        before = cells_done(store)
        driver = start(*arguments, cwd=tmp_path, env=os.environ | {"NAP": "0.02"}, start_new_session=True)
        until(lambda: cells_done(store) > before)  # noqa: B023
        time.sleep(delay)
        workers = psutil.Process(driver.pid).children()
        (os.killpg if stop == signal.SIGINT else os.kill)(driver.pid, stop)
        stopped = finish(driver)
        until(lambda: not any(w.is_running() and w.status() != "zombie" for w in workers))  # noqa: B023
    assert stopped.returncode == 130
    assert "the same command continues" in stopped.stderr
    assert "Traceback" not in stopped.stderr
    left = 4000 - cells_done(store)
    done = command(*arguments, cwd=tmp_path)
    assert (done.returncode, f"{left:,} computed" in done.stdout) == (0, True)
    assert_same(open_cube(store), cvicube.run(study))


def test_a_scheduler_file_attaches_to_a_running_cluster(tmp_path):
    study = study_file(tmp_path)
    addresses = {"host": "127.0.0.1", "dashboard_address": "127.0.0.1:0", "worker_dashboard_address": "127.0.0.1:0"}
    with LocalCluster(n_workers=1, threads_per_worker=2, processes=False, protocol="tcp", **addresses) as cluster:
        (tmp_path / "scheduler.json").write_text(json.dumps({"address": cluster.scheduler_address}))
        done = command("run", study, "-o", "out.zarr", "--scheduler-file", "scheduler.json", cwd=tmp_path)
        assert done.returncode == 0, done.stderr
        assert cluster.scheduler.workers
    assert_same(open_cube(tmp_path / "out.zarr"), cvicube.run(study))


def test_every_command_with_workers_takes_the_other_clusters_too():
    commands = [command for command in get_command(app).commands.values() if not command.hidden]
    options = {command.name: {option.name for option in command.params} for command in commands}
    parallel = {name for name in options if "workers" in options[name]}
    assert {"run", "score", "choose-k", "consensus", "calibrate"} <= parallel
    assert parallel == {name for name in options if {"slurm", "jobs", "scheduler_file"} <= options[name]}


def test_a_dry_run_prints_the_cost_and_the_script_and_writes_nothing(tmp_path, here):
    study_file(tmp_path)
    here("init", "--slurm")
    before = set(tmp_path.iterdir())
    report = here(
        "run", "study.toml", "-o", "out.zarr", "--realizations", "50000", "--slurm", "slurm.yaml", "--dry-run"
    )
    assert set(tmp_path.iterdir()) == before
    for expected in ("100,000 to compute", "CPU hours", "1.6 MB", "#SBATCH --cpus-per-task=8", "--nworkers 8"):
        assert expected in report


def test_init_writes_files_that_load_and_never_overwrites(tmp_path, here):
    here("init")
    here("init", "--slurm")
    assert cvicube.Study.load("study.toml").cells > 0
    assert Profile.load("slurm.yaml").job["cores"] == 8
    (tmp_path / "study.toml").write_text("mine")
    with pytest.raises(ValueError, match="exists already"):
        here("init")
    assert (tmp_path / "study.toml").read_text() == "mine"


@pytest.mark.parametrize(
    ("arguments", "message"),
    [
        (["run"], "-o results.zarr"),
        (["run", "brun2070", "-o", "out.zarr"], "did you mean 'brun2007'"),
        (["run", "-o", "out.zarr", "--realizations", "0"], "realizations = 0"),
        (["run", "-o", "out.zarr", "--jobs", "2"], "needs --slurm"),
        (["run", "-o", "out.zarr", "--workers", "2", "--slurm", "p.yaml"], "choose one"),
        (["status", "out.zarr"], "there is no store"),
    ],
)
def test_bad_arguments_are_named_and_leave_nothing(tmp_path, here, arguments, message):
    with pytest.raises(ValueError, match=message):
        here(*arguments)
    assert not list(tmp_path.iterdir())
