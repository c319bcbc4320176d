"""Damage, interruptions, full disks and second drivers."""

import errno
import os
import resource
import subprocess
import sys
from contextlib import contextmanager
from itertools import count
from pathlib import Path

import pytest
import xarray as xr

import cvicube
from cvicube.core.status import Status
from cvicube.store import open_cube, open_store, summarize
from cvicube.store.lock import STALE_SECONDS, beside
from toy_studies import assert_same, by_sum, by_x, by_y, compute, toy


@pytest.fixture
def path(tmp_path):
    return tmp_path / "out.zarr"


def flip_a_bit(file):
    data = bytearray(file.read_bytes())
    data[len(data) // 2] ^= 4
    file.write_bytes(data)


@pytest.mark.parametrize("harm", [flip_a_bit, lambda file: file.write_bytes(b""), Path.unlink])
@pytest.mark.parametrize("name", ["score", "error", "status"])
def test_a_damaged_chunk_is_noticed_and_computed_again(path, name, harm):
    compute(toy(), path)
    harm(next((path / name).glob("c.0.1.*")))
    if (name, harm) != ("status", Path.unlink):  # which only makes cells pending
        with pytest.raises(ValueError, match=f"damaged: the chunk {name}/c.0.1.0"):
            open_cube(path).load()
        assert summarize(path, verify=True).damage
    assert compute(toy(), path) == 10
    assert_same(open_cube(path), cvicube.run(toy()))


@pytest.mark.parametrize("name", ["realization", "algorithm"])
def test_a_damaged_coordinate_is_written_again(path, name):
    compute(toy(), path)
    flip_a_bit(path / name / "c.0")
    assert compute(toy(), path) == 0
    assert_same(xr.open_zarr(path), cvicube.run(toy()))


@contextmanager
def disk_failing_after(writes):
    """Zarr finishes each file with a rename. Let that many succeed, and no more."""
    replace, calls = Path.replace, count()

    def failing(source, target):
        if next(calls) >= writes:
            raise OSError(errno.ENOSPC, os.strerror(errno.ENOSPC))
        return replace(source, target)

    with pytest.MonkeyPatch.context() as patch:
        patch.setattr(Path, "replace", failing)
        yield


@pytest.mark.parametrize("is_extension", [False, True])
def test_a_run_cut_short_at_any_write_stays_readable_and_continues(tmp_path, is_extension):
    study = toy(sigma2=[1.0], realizations=3, algorithms=[by_x, by_sum, by_y])
    expected = cvicube.run(study)
    for writes in count(step=2):
        path = tmp_path / f"{writes}.zarr"
        if is_extension:
            compute(toy(sigma2=[1.0], realizations=2), path)
        try:
            with disk_failing_after(writes):
                compute(study, path)
            break
        except OSError as error:
            assert "No space left" in str(error)
        if path.exists():
            cube = open_cube(path).load()
            assert (cube.score.notnull() == (cube.status == Status.OK)).all()
            xr.testing.assert_equal(xr.open_zarr(path).status, cube.status)
        assert_same(cvicube.run(study, path), expected)
    assert writes > 10


def test_a_real_refusal_to_write_gives_a_clear_error_and_a_store_that_resumes(path):
    compute(toy(), path)
    limits = resource.getrlimit(resource.RLIMIT_FSIZE)
    resource.setrlimit(resource.RLIMIT_FSIZE, (2000, limits[1]))
    try:
        with pytest.raises(OSError, match=r"cannot write .*out.zarr: File too large. Finished cells are kept"):
            compute(toy(realizations=50), path)
    finally:
        resource.setrlimit(resource.RLIMIT_FSIZE, limits)
    assert compute(toy(realizations=50), path) == 180
    assert not list(path.rglob("*.partial"))


def test_a_second_driver_is_refused_until_the_first_is_killed(path):
    script = "import sys, pathlib; from cvicube.store.lock import locked\n"
    script += "with locked(pathlib.Path(sys.argv[1])): print(flush=True); input()"
    with subprocess.Popen([sys.executable, "-c", script, path], stdin=subprocess.PIPE, stdout=subprocess.PIPE) as first:
        first.stdout.readline()
        with pytest.raises(ValueError, match=f"locked: process {first.pid} on"):
            compute(toy(), path)
        first.kill()
    assert compute(toy(), path) == 20


def test_a_link_to_a_store_shares_its_lock(tmp_path, path):
    with open_store(path, toy()):
        (tmp_path / "link.zarr").symlink_to(path)
        with pytest.raises(ValueError, match="locked"):
            compute(toy(), tmp_path / "link.zarr")


def test_a_driver_on_another_node_is_respected_until_it_falls_silent(path):
    signature = beside(path, "owner")
    signature.write_text("123 another-node")
    with pytest.raises(ValueError, match="process 123 on another-node"):
        compute(toy(), path)
    long_ago = signature.stat().st_mtime - STALE_SECONDS - 1
    os.utime(signature, (long_ago, long_ago))
    assert compute(toy(), path) == 20
