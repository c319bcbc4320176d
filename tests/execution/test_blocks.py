"""Cutting a study into blocks, and running it in this process."""

import subprocess
import sys
from collections import Counter
from itertools import product

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

import cvicube
from cvicube.execution import progress, spread
from cvicube.execution.pace import Pace, task_seconds
from cvicube.execution.plan import Plan, cells
from cvicube.study import Block
from toy_studies import assert_same, study_file


@settings(derandomize=True, deadline=None)
@given(st.integers(1, 40), st.integers(1, 7), st.floats(1e-4, 100), st.integers(1, 1000))
def test_a_plan_hands_out_every_cell_once(realizations, algorithms, cell_seconds, workers):
    plan = Plan(Block(model, 0, range(realizations), range(algorithms), range(2)) for model in range(2))
    seen = Counter()
    while plan.remaining:
        block = plan.take(workers)
        plan.record(block, cells(block) * cell_seconds)
        seen.update(product([block.model], block.realizations, block.algorithms))
    assert seen == Counter(product(range(2), range(realizations), range(algorithms)))


def test_a_single_realization_is_shared_among_idle_workers():
    assert cells(Plan([Block(0, 0, range(1), range(12), range(2))]).take(workers=4)) == 3


def test_tasks_grow_with_the_workers_and_shrink_at_the_end():
    pace = Pace()
    assert pace.size("kind", 10**9, 2) is None
    pace.record("kind", 1000, seconds=1.0)
    assert pace.size("kind", 10**9, 2) == 1000 * task_seconds(2) < pace.size("kind", 10**9, 1000)
    assert pace.size("kind", 600, 2) < 300


@pytest.mark.parametrize("size", [1, 5, 10**6])
def test_the_size_of_blocks_changes_no_bit(monkeypatch, size):
    paper = cvicube.Study.preset("brun2007")
    study = paper.replace(models=paper.models[:1], sigma2=paper.sigma2[:1], realizations=3)
    expected = cvicube.run(study)
    monkeypatch.setattr(Pace, "size", lambda *_: size)
    assert_same(cvicube.run(study), expected)


def test_work_in_this_process_imports_neither_distributed_nor_zarr(tmp_path):
    script = (
        "import sys, cvicube; from cvicube.execution import spread\n"
        "assert spread(abs, [-1, 2]) == [1, 2] and 'dask' not in sys.modules\n"
        "assert cvicube.run(sys.argv[1]).status.all() and not {'distributed', 'zarr'} & set(sys.modules)"
    )
    subprocess.run([sys.executable, "-c", script, study_file(tmp_path)], check=True)


@pytest.mark.parametrize("is_terminal", [False, True])
def test_progress_appears_only_for_lasting_work(monkeypatch, capsys, is_terminal):
    clock = [0.0]
    monkeypatch.setattr(progress, "monotonic", lambda: clock[0])
    monkeypatch.setattr(sys.stderr, "isatty", lambda: is_terminal)

    def wait(seconds):
        clock[0] += seconds

    spread(wait, [0.1] * 5)
    assert capsys.readouterr() == ("", "")
    spread(wait, [1] * 100, label="draws")
    out, err = capsys.readouterr()
    assert out == ""
    assert "draws [######..............] 31/100 0:01:09 left" in err
    assert err.endswith("100/100 in 0:01:40\n")
    assert (err.count("\n"), "\r" in err) == ((1, True) if is_terminal else (5, False))
