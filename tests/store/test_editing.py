"""Recomputing, dropping and merging, also when the process is killed."""

import os
import shutil
import signal
import sys
from itertools import count

import pytest
import xarray as xr
from typer.testing import CliRunner

import cvicube
from cvicube.cli import app
from cvicube.core.status import Status
from cvicube.store import drop, merge, open_cube, read_failures, summarize
from toy_studies import (
    as_index,
    assert_same,
    blobs,
    by_sum,
    by_x,
    by_y,
    command,
    compute,
    contents,
    fragile,
    height,
    patchy,
    stripes,
    study_file,
    toy,
    width,
)

FIXES = {
    "blobs": {"models": [{"use": stripes, "name": "blobs"}]},
    "by_x": {"algorithms": [{"use": by_sum, "name": "by_x"}, by_y]},
    "width": {"indices": [cvicube.index(height, "width", True), as_index(patchy)]},
}


@pytest.fixture(scope="module")
def original(tmp_path_factory):
    compute(toy(), path := tmp_path_factory.mktemp("original") / "out.zarr")
    return path


@pytest.fixture
def path(original, tmp_path):
    return shutil.copytree(original, tmp_path / "out.zarr")


@pytest.mark.parametrize(("name", "cells"), [("blobs", 20), ("by_x", 10), ("width", 20)])
def test_a_fix_is_refused_until_it_is_recomputed(path, name, cells):
    fixed = toy(**FIXES[name])
    with pytest.raises(ValueError, match=f"--recompute {name} "):
        compute(fixed, path)
    assert compute(fixed, path, recompute=[name]) == cells
    assert_same(open_cube(path), cvicube.run(fixed))
    assert compute(fixed, path) == 0


def test_recomputing_erases_old_values_where_the_study_does_not_reach(path):
    cvicube.run(toy(**FIXES["width"], sigma2=1, realizations=2), path, recompute="width")
    status = open_cube(path)["status"]
    assert (status.sel(index="width") != Status.PENDING).sum() == 4
    assert status.sel(index="patchy").all()
    assert_same(cvicube.run(toy(**FIXES["width"]), path), cvicube.run(toy(**FIXES["width"])))


def test_the_advice_names_all_that_changed_in_few_words(tmp_path):
    def many(model, algorithm):
        models = [{"use": model, "name": f"set{number}"} for number in range(6)]
        return toy(models=models, sigma2=1, realizations=1, algorithms={"use": algorithm, "name": "cut", "k": [2, 3]})

    fixed = many(stripes, by_y)
    compute(many(blobs, by_x), path := tmp_path / "out.zarr")
    with pytest.raises(ValueError, match=r"with --recompute 'model:\*' --recompute cut \("):
        compute(fixed, path)
    assert_same(cvicube.run(fixed, path, recompute=["model:*", "cut"]), cvicube.run(fixed))


def test_a_mended_failure_leaves_no_message(tmp_path):
    compute(toy(algorithms=[by_y, fragile]), path := tmp_path / "out.zarr")
    compute(toy(algorithms=[by_y, {"use": by_x, "name": "fragile"}]), path, recompute=["fragile"])
    assert read_failures(path).empty
    assert summarize(path).done == 20


def test_dropping_leaves_the_rest_and_a_users_own_files(path):
    (path / "notes.txt").write_text("mine")
    assert drop(path, ["*_x", "index:width"]) == ["by_x", "width"]
    assert_same(xr.open_zarr(path), cvicube.run(toy(algorithms=[by_y], indices=[as_index(patchy)])))
    assert (path / "notes.txt").read_text() == "mine"
    assert_same(cvicube.run(toy(**FIXES["by_x"]), path), cvicube.run(toy(**FIXES["by_x"])))


@pytest.mark.parametrize(
    ("action", "message"),
    [
        (lambda path: drop(path, "by_z"), "did you mean 'by_y'"),
        (lambda path: drop(path, "z*"), "unknown model, algorithm or index"),
        (lambda path: drop(path, "blobs"), "no models left"),
        (lambda path: compute(toy(), path, recompute=["widht"]), "did you mean 'width'"),
        (lambda path: merge([path], path.with_name("new")), "at least two"),
        (lambda path: merge([path, path], path), "exists already"),
        (lambda path: merge([path, path], "s3://bucket/r.zarr"), "s3:// is not"),
        (lambda path: cvicube.run(toy(), "s3://bucket/r.zarr"), "s3:// is not"),
        (lambda path: open_cube("gs://bucket/r.zarr"), "gs:// is not"),
    ],
)
def test_a_mistake_changes_nothing(path, monkeypatch, action, message):
    monkeypatch.chdir(path)
    before = contents(path)
    with pytest.raises(ValueError, match=message):
        action(path)
    assert contents(path) == before
    assert not list(path.glob("s3*"))


def test_merged_stores_hold_every_value_and_the_joint_study_computes_the_rest(path, tmp_path):
    theirs = toy(algorithms=[by_sum, by_y], indices=[as_index(height), as_index(width)], sigma2=[2, 3], realizations=7)
    compute(theirs.replace(name="theirs", keep_labels=True), tmp_path / "theirs.zarr")
    merge([path, tmp_path / "theirs.zarr"], both := tmp_path / "both.zarr")
    assert compute(toy(), both) == compute(theirs, both) == 0
    joint = toy(algorithms=[by_x, by_y, by_sum], sigma2=[1, 2, 3], realizations=7, keep_labels=True)
    joint = joint.replace(indices=[*joint.indices, as_index(height)])
    assert_same(cvicube.run(joint, both), cvicube.run(joint))


def test_a_value_wins_over_a_failure_in_a_merge(tmp_path, monkeypatch):
    compute(study := toy(algorithms=[fragile], sigma2=1), tmp_path / "failed")
    monkeypatch.setenv("TOY_MENDED", "yes")
    compute(study, tmp_path / "mended")
    merge([tmp_path / "failed", tmp_path / "mended"], tmp_path / "both")
    assert_same(open_cube(tmp_path / "both"), cvicube.run(study))
    assert read_failures(tmp_path / "both").empty


@pytest.mark.parametrize(("change", "message"), [({"seed": 1}, "seeds 0 and 1"), (FIXES["by_x"], "'by_x' has changed")])
def test_stores_that_disagree_are_not_merged(path, tmp_path, change, message):
    compute(toy(**change, sigma2=1), tmp_path / "theirs.zarr")
    with pytest.raises(ValueError, match=message):
        merge([path, tmp_path / "theirs.zarr"], tmp_path / "both.zarr")
    assert not (tmp_path / "both.zarr").exists()


def test_the_commands_say_what_they_did(path, monkeypatch):
    def typed(line):
        return CliRunner().invoke(app, line.split(), catch_exceptions=False).stdout

    monkeypatch.chdir(path.parent)
    shutil.copytree(path, "copy.zarr")
    assert typed("drop out.zarr by_x") == "out.zarr: dropped by_x\n"
    assert typed("merge out.zarr copy.zarr -o both.zarr") == "both.zarr: 20 of 20 cells done\n"


def is_killed(action, moment, counts):
    """Run an action in a fork, which gets SIGKILL just before the rename or removal of that number."""
    if not (child := os.fork()):
        changes = count()

        def watch(event, arguments):
            if event in ("os.rename", "os.remove") and counts(str(arguments[0])) and next(changes) == moment:
                os.kill(os.getpid(), signal.SIGKILL)

        try:
            sys.addaudithook(watch)
            action()
            os._exit(0)
        finally:
            os._exit(1)
    code = os.waitstatus_to_exitcode(os.waitpid(child, 0)[1])
    assert code in (0, -signal.SIGKILL)
    return bool(code)


def killed_copies(original, folder, action, moments, counts=lambda name: True):
    """Yield a copy of a store for each moment, as a kill then left it, until the action outlasts the moments."""
    for moment in moments:
        path = shutil.copytree(original, folder / str(moment) / "out.zarr")
        if not is_killed(lambda: action(path), moment, counts):  # noqa: B023
            assert moment, "nothing was killed"
            return
        yield path


def is_decisive(name):
    """Whether a file is the store itself, its root file or a chunk of values, and not a draft's or a coordinate's."""
    is_value = any(f"out.zarr/{variable}/c" in name for variable in ("status", "score", "error"))
    return is_value or name.endswith(("out.zarr", ".draft", "out.zarr/zarr.partial"))


@pytest.mark.parametrize("name", FIXES)
def test_no_kill_during_a_recompute_mixes_old_and_new_values(tmp_path, name):
    old, new = toy(sigma2=1), toy(sigma2=1, **FIXES[name])
    compute(old, original := tmp_path / "original.zarr")
    cubes = {cube.attrs["study"]: cube for cube in map(cvicube.run, (old, new))}
    seen = set()
    for path in killed_copies(original, tmp_path, lambda p: compute(new, p, recompute=[name]), count(), is_decisive):
        cube = open_cube(path).load()
        expected, is_done = cubes[cube.attrs["study"]], cube["status"] != Status.PENDING
        xr.testing.assert_equal(cube["score"], expected["score"].where(is_done))
        xr.testing.assert_equal(cube["error"], expected["error"].where(is_done.any("index")))
        seen.add(cube.attrs["study"])
        assert_same(cvicube.run(new, path, recompute=name), cvicube.run(new))
    assert seen == cubes.keys()


@pytest.mark.parametrize(("step", "counts"), [(1, is_decisive), (45, lambda name: True)], ids=["decisive", "any"])
def test_a_killed_drop_leaves_the_old_store_or_the_new(original, tmp_path, step, counts):
    cubes = {2: cvicube.run(toy()), 1: cvicube.run(toy(algorithms=[by_y]))}
    for path in killed_copies(original, tmp_path, lambda path: drop(path, "by_x"), count(step=step), counts):
        cube = open_cube(path)
        assert_same(cube, cubes[cube.sizes["algorithm"]])
        assert compute(toy(algorithms=[by_y]), path) == 0
        assert [left.name for left in path.parent.iterdir() if left.is_dir()] == ["out.zarr"]


@pytest.mark.parametrize(("step", "counts"), [(1, is_decisive), (45, lambda name: True)], ids=["decisive", "any"])
def test_a_killed_merge_leaves_a_whole_store_or_none(original, tmp_path, step, counts):
    def both(path):
        merge([path, theirs], path.with_name("both.zarr"))

    compute(toy(algorithms=[by_sum]), theirs := tmp_path / "theirs.zarr")
    for path in killed_copies(original, tmp_path, both, count(step=step), counts):
        assert summarize(path, verify=True).done == 20
        if not path.with_name("both.zarr").exists():
            both(path)
        assert_same(open_cube(path.with_name("both.zarr")), cvicube.run(toy(algorithms=[by_x, by_y, by_sum])))


def moody(X, k):
    """Gives other partitions on some data sets, by a cause that a store cannot see."""
    return by_y(X, k) if X[0, 0] > 0 and os.environ.get("TOY_ELSEWHERE") else by_x(X, k)


@pytest.mark.parametrize("functions", [[width, height], [height]])
def test_a_cell_never_holds_scores_of_two_partitions(tmp_path, monkeypatch, capsys, functions):
    first = toy(algorithms=[by_sum, moody], indices=[as_index(width), as_index(patchy)], realizations=8)
    compute(first, path := tmp_path / "out.zarr")
    before = open_cube(path).load()
    monkeypatch.setenv("TOY_ELSEWHERE", "yes")
    second = first.replace(indices=list(map(as_index, functions)))
    after, fresh = cvicube.run(second, path).load(), cvicube.run(second)
    changed = fresh["error"] != before["error"]
    assert after["status"].all() and after["error"].equals(fresh["error"])
    xr.testing.assert_equal(after["score"].where(changed), fresh["score"].where(changed))
    assert 0 < changed.sum() < changed.size
    assert f"{changed.sum().item()} finished cells were clustered differently" in capsys.readouterr().err
    left_out = xr.open_zarr(path).sel(index="patchy", drop=True)
    assert ((left_out["status"] == Status.PENDING.value) == changed).all()
    assert left_out["score"].where(changed).isnull().all()


def test_a_merge_leaves_out_the_scores_of_another_partition(tmp_path, monkeypatch):
    study = toy(algorithms=[by_sum, moody], indices=[as_index(width)], realizations=8)
    first = cvicube.run(study, tmp_path / "first.zarr")
    monkeypatch.setenv("TOY_ELSEWHERE", "yes")
    second = cvicube.run(study.replace(indices=[as_index(height)]), tmp_path / "second.zarr")
    merge([tmp_path / "first.zarr", tmp_path / "second.zarr"], tmp_path / "both.zarr")
    both, agrees = open_cube(tmp_path / "both.zarr"), first["error"] == second["error"]
    assert not agrees.all()
    assert_same(both.sel(index=["width"]), first)
    xr.testing.assert_equal(both["score"].sel(index=["height"]), second["score"].where(agrees))


def test_a_run_names_what_its_store_holds_besides_the_study(tmp_path):
    file, store = study_file(tmp_path), tmp_path / "out.zarr"
    compute(cvicube.Study.from_file(file), store)
    file.write_text(file.read_text().replace(", 'parts.py:odd'", ""))
    assert "The store also holds odd. Tables include" in command("run", file, "-o", store, cwd=tmp_path).stderr
