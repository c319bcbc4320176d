"""Plug-ins that crash, hang or have no value; faults of the machine; and what a dry run foresees."""

import ctypes
import errno
import json
import os
import time

import pytest

import cvicube
from cvicube.core.status import Status
from cvicube.execution import evaluator
from cvicube.execution.estimate import estimate
from cvicube.store import open_cube, summarize
from cvicube.study import draw
from toy_studies import as_index, assert_same, blobs, by_x, by_y, command, compute, patchy, stripes, toy, width


def with_index_that(act, **changes):
    """Return a study whose middle index does something on realization 3, and otherwise gives 1."""
    mark = float(draw(toy(), 0, 0, 3)[0].points.X[0, 0])

    def odd(X, labels):
        if X[0, 0] == mark and not os.environ.get("TOY_MENDED"):
            act()
        return 1.0

    return toy(indices=[as_index(width), as_index(odd), as_index(patchy)], sigma2=1, **changes)


def assert_only_that_index_is(status, cube):
    expected = cvicube.run(with_index_that(lambda: None))
    for name, value in {"status": status, "score": float("nan")}.items():
        expected[name].loc[{"realization": 3, "index": "odd"}] = value
    assert_same(cube, expected)


def raising(problem):
    def act():
        raise problem

    return act


@pytest.mark.parametrize(
    ("act", "limit", "message"),
    [
        (lambda: ctypes.string_at(0), 60, r"index odd: Crash: it ended its process \(Segmentation fault\)"),
        (lambda: sum(range(10**15)), 2, "index odd: TimeoutError: it ran past the time limit of 2 s"),
    ],
    ids=["crash", "hang"],
)
def test_an_index_that_crashes_or_hangs_is_named_and_the_rest_is_kept(act, limit, message):
    with pytest.warns(UserWarning, match=message):
        assert_only_that_index_is(Status.FAILED, cvicube.run(with_index_that(act), time_limit=limit))


def test_a_slow_step_is_named_while_it_runs(monkeypatch, capsys):
    monkeypatch.setattr(evaluator, "SLOW_SECONDS", 0.05)
    said = []

    def wait_to_be_named():
        while "index odd of algorithm by_x of model blobs (sigma2 1, realization 3). --time-limit" not in "".join(said):
            assert len(said) < 3000
            time.sleep(0.01)
            said.append(capsys.readouterr().err)

    assert not cvicube.run(with_index_that(wait_to_be_named)).attrs["failures"]


@pytest.mark.parametrize("limit", [0, -1, float("nan"), float("inf"), "5", True])
def test_a_time_limit_is_a_number_of_seconds(limit):
    with pytest.raises(ValueError, match="time_limit"):
        cvicube.run(toy(), time_limit=limit)


def test_a_plug_ins_reason_is_kept(tmp_path):
    cvicube.run(with_index_that(raising(cvicube.Undefined("too many features"))), tmp_path)
    assert json.loads(open_cube(tmp_path).attrs["reasons"])["odd"] == {"too many features": Status.NOT_FINITE}


@pytest.mark.parametrize("number", [errno.ENOLCK, errno.ENOSYS, 524, errno.ENOSPC, errno.EIO, errno.EMFILE])
def test_a_fault_of_the_machine_stops_the_run_and_is_not_stored(tmp_path, monkeypatch, number):
    study = with_index_that(raising(OSError(number, os.strerror(number))))
    with pytest.raises(OSError, match="the machine failed while it ran index odd"):
        compute(study, tmp_path)
    summary = summarize(tmp_path)
    assert (summary.failed, summary.failures) == (0, {})
    monkeypatch.setenv("TOY_MENDED", "yes")
    assert compute(study, tmp_path) == summary.pending > 0


def test_a_value_that_lacks_memory_stays_pending_and_the_others_go_on(tmp_path, monkeypatch):
    study = with_index_that(lambda: bytearray(2**60))
    for store in (None, tmp_path):
        with pytest.raises(OSError, match="not enough memory for index odd"):
            cvicube.run(study, store)
    assert_only_that_index_is(Status.PENDING, open_cube(tmp_path))
    monkeypatch.setenv("TOY_MENDED", "yes")
    assert compute(study, tmp_path) == 2


def test_a_plug_ins_own_missing_file_fails_only_its_value(tmp_path):
    with pytest.warns(UserWarning, match="FileNotFoundError"):
        assert_only_that_index_is(Status.FAILED, cvicube.run(with_index_that((tmp_path / "gone").read_text)))


@pytest.mark.parametrize(
    ("direction", "arguments", "message"),
    [
        (", greater_is_better = true", ["--dry-run"], "index boom: Crash"),
        ("", ["-o", "out.zarr"], "boom was tried on small data to find its direction, and it ended its process"),
    ],
)
def test_a_command_survives_an_index_that_crashes(tmp_path, direction, arguments, message):
    (tmp_path / "mine.py").write_text("import os\ndef boom(X, labels):\n    os._exit(7)\n")
    entry = f"{{ use = 'mine.py:boom'{direction} }}"
    (tmp_path / "study.toml").write_text(f"models = 'blobs'\nalgorithms = 'ward'\nindices = [{entry}]")
    done = command("run", "study.toml", *arguments, cwd=tmp_path)
    assert (done.returncode, message in done.stderr, "Traceback" in done.stderr) == (1, True, False), done.stderr


def test_a_dry_run_says_what_the_run_would(tmp_path):
    study = toy(models=[blobs, stripes], algorithms=[by_x, by_y], realizations=40, keep_labels=True)
    compute(study, path := tmp_path / "out.zarr")
    files = len(list(path.rglob("*"))) + 1
    next((path / "score").glob("c.1.0.*")).unlink()
    cost = estimate(study, path)
    assert cost.cells == 80
    assert files <= cost.store_files <= files + 3  # Zarr writes no chunk for a coordinate that is all false
    assert cost.damage == ["the chunk score/c.1.0.0.* is missing"]
    assert compute(study, path) == 80
    for changes, message in [({"realizations": 10**9}, "at most 100,000,000"), ({"seed": 1}, "seed 0, not 1")]:
        with pytest.raises(ValueError, match=message):
            estimate(study.replace(**changes), path)
    with pytest.raises(ValueError, match="s3:// is not"):
        estimate(study, "s3://bucket/r.zarr")


def test_a_dry_run_tells_a_slow_step_from_one_that_fails(monkeypatch):
    monkeypatch.setattr("cvicube.execution.estimate.PATIENCE_SECONDS", 1)
    slow = cvicube.index(lambda X, labels: time.sleep(60), "slow", True)
    fail = raising(TimeoutError("it ran past"))
    broken = cvicube.index(lambda X, labels: fail(), "broken", True)
    cost = estimate(toy(algorithms=[by_x], indices=[slow, broken], sigma2=1))
    assert cost.slow == ["index slow took over 1 s"]
    assert list(cost.failures) == ["index broken: TimeoutError: it ran past"]
