"""The laws that hold for every index."""

import math

import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

import cvicube
from cvicube.indices import INDICES, annotated
from cvicube.indices.direction import observed_direction
from point_sets import blobs, every_index, seeds

RANDOM_SPLITS = [name for name, index in INDICES.items() if index.kind == "relative" and index.cost != "features"]
BY_ROW_ORDER = [*RANDOM_SPLITS, "dbcv"]  # the first row is the root of its authors' spanning tree
# The power of the unit of length that an index carries, for 3 features. The rest have none.
POWERS = {
    -1: ["sd"],
    1: [
        "hubert_within",
        "hubert_between",
        "widest_gap",
        "separation_index",
        "dunn_owa",
        "fom",
        "fom_adjusted",
        "ad",
        "adm",
    ],
    2: ["trace_w", "ball_hall", "pbm", "modified_hubert"],
    6: ["det_w", "ksq_det_w"],
}
# The multiple of n log(unit) that a logarithm adds.
SHIFTS = {"banfeld_raftery": 2, "scott_symons": 6, "aic": 6, "caic": 6, "bic": 6, "icl": 6}


@settings(max_examples=12)
@given(seeds, st.integers(2, 4), st.floats(-6, 6), st.floats(-1e4, 1e4))
def test_order_numbering_origin_and_unit_change_nothing(seed, k, log_unit, offset):
    X, truth = blobs(n=40 * k, k=k, spread=2, seed=seed)
    rng, unit = np.random.default_rng(seed), 10**log_unit
    labels = np.where(rng.random(len(X)) < 0.1, rng.permutation(truth), truth)
    before = every_index(X, labels, truth)
    assert set(before.index) == {name for name in INDICES if INDICES[name].needs not in ("memberships", "annotation")}

    rows, names = rng.permutation(len(X)), rng.permutation(list("abcd"))
    moved = (X[:, rng.permutation(3)] + offset) * unit
    after = every_index(moved[rows], names[labels][rows], 7 - truth[rows])
    after[BY_ROW_ORDER] = every_index(moved, names[labels], truth)[BY_ROW_ORDER]
    for power, its_indices in POWERS.items():
        after[its_indices] /= unit**power
    for name, multiple in SHIFTS.items():
        after[name] -= multiple * len(X) * math.log(unit)
    assert after.to_dict() == pytest.approx(before.to_dict(), rel=1e-7, abs=1e-9)


@pytest.mark.parametrize("name", INDICES)
def test_the_direction_prefers_true_labels(name):
    assert observed_direction(INDICES[name]) == INDICES[name].greater_is_better


@given(st.lists(st.tuples(st.integers(0, 3), st.integers(0, 2), st.integers(-1, 3)), min_size=1, max_size=9))
def test_tiny_degenerate_input_gives_a_number_or_a_reason(rows):
    table = np.array(rows)
    scores = cvicube.score(table[:, :2], table[:, 2], table[:, 0], algorithm="single")
    assert not np.isinf(scores).any()
    assert set(scores.index[scores.isna()]) == set(scores.attrs["undefined"])


def test_what_an_index_says_it_needs_is_what_it_needs():
    X, labels = blobs(spread=1)
    distances = np.linalg.norm(X - X[:, None], axis=2)
    scores = every_index(distances, labels, labels, "precomputed")
    assert set(scores.index) == {name for name, index in INDICES.items() if index.needs in ("distances", "labels")}
    # The default classifier of prediction strength follows the metric.
    same = scores.drop("prediction_strength")
    assert same.tolist() == pytest.approx(every_index(X, labels, labels)[same.index].tolist())


def test_every_index_works_in_a_study():
    model = cvicube.model("gaussians", means=[0, 3], d=3, sizes=60)
    cube = cvicube.run(cvicube.Study(model, "em", annotated([*INDICES.values()], np.arange(120) % 2), realizations=2))
    assert cube["score"].notnull().all()
