"""Reading a curve over k, and p-values, on values worked out by hand."""

import math

import numpy as np
import pandas as pd
import pytest
import xarray as xr
from hypothesis import given
from hypothesis import strategies as st

from cvicube.analysis import k_rules
from cvicube.analysis.k_rules import EDGE, NO_KNEE, RISING
from cvicube.analysis.significance import p_value
from cvicube.indices.gap import gap_and_error


def curve(*values, first=1):
    return pd.Series(values, range(first, first + len(values)), float)


def read(values, rule, greater_is_better=True, errors=None):
    errors = None if errors is None else errors.to_numpy()
    table = xr.Dataset({"found_k": ("k", values.index)}, {"k": values.index})
    return k_rules.Selectors(table, lambda k: None).read(values, rule, greater_is_better, errors=errors)


def test_the_gap_takes_the_mean_of_the_logs():
    gaps, errors = gap_and_error(np.array([1.0]), np.array([[1.0], [100.0]]))
    assert gaps == pytest.approx([2.302585])
    assert errors == pytest.approx([math.log(100) / math.sqrt(2) * math.sqrt(1.5)])


def test_a_straight_line_has_no_knee_and_its_best_is_at_the_edge():
    line = curve(*range(10, 0, -1))
    assert read(line, "knee", greater_is_better=False) == (None, NO_KNEE)
    assert read(line, "best", greater_is_better=False) == (10, EDGE)
    assert read(curve(3, 3, 3, 3), "knee", greater_is_better=False) == (None, NO_KNEE)


@pytest.mark.parametrize("d", [1, 2, 5])
def test_the_sum_of_squares_of_an_even_cloud_has_no_knee(d):
    assert read(curve(*np.arange(1, 11) ** (-2 / d)), "knee", greater_is_better=False).k is None


@given(st.integers(2, 9), st.floats(1e-6, 1e6), st.floats(-1e3, 1e3), st.booleans())
def test_the_knee_is_at_the_bend_whatever_the_units(bend, scale, shift, greater):
    k = np.arange(1, 11)
    levels_off, turns_worse = np.minimum(k, bend) + 0.05 * k, -np.maximum(k, bend) - 0.05 * k
    for values in (levels_off, turns_worse):
        assert read(curve(*(values if greater else -values) * scale + shift), "knee", greater).k == bend


def test_the_one_standard_error_rule_stops_at_the_first_step_within_error():
    gaps = curve(0.1, 0.5, 0.55, 2.0)
    assert read(gaps, "one_standard_error", errors=curve(0, 0, 0.1, 0)) == (2, "")
    assert read(gaps, "one_standard_error", errors=curve(0, 0.1, 0, 0)) == (4, EDGE)


@pytest.mark.parametrize(
    ("gaps", "pick"),
    [
        ((0, 0.1, 0.14, 0.1, 0.1), (1, "")),
        ((0, 0.9, 0.8, 1.2, 1.1), (4, "")),
        ((0, 0.2, 0.9, 1.0, 1.1), (3, RISING)),
        ((0, 0.2, 0.9, 1.0, 0.9), (3, "")),
        ((0, 0.1, 0.2, 0.3, 2.0), (5, EDGE)),
    ],
)
def test_the_headline_takes_a_clear_peak_or_else_the_most_gap_per_cluster(gaps, pick):
    assert read(curve(*gaps), "clear_peak", errors=curve(*[0.05] * 5)) == pick


def test_prediction_strength_takes_the_largest_strong_k():
    assert read(curve(1, 0.5, 0.9, 0.4), "threshold") == (3, "")
    assert read(curve(0.5, 0.4, first=2), "threshold").k is None


def test_the_widest_run_passes_over_one_cluster_and_short_runs():
    counts = [2, 2, 3, 3, 3, 3, 7] + [1] * 9
    assert k_rules.widest_run(curve(*counts)) == range(2, 6)
    assert k_rules.widest_run(curve(*counts, first=100)) is None
    assert k_rules.widest_run(curve(2, 2, 3, 4, 4, 1, 1, 1, 1, 1)) is None
    assert k_rules.widest_run(curve(3, 3, 3, 3, 3, first=100)) == range(5)


def test_p_values_count_the_data_and_ties():
    draws = np.arange(1.0, 20.0)
    assert [p_value(0.0, draws, tail) for tail in ("less", "greater", "two-sided")] == [0.05, 1.0, 0.1]
    assert p_value(0.1 + 0.2, np.array([0.3] * 19), "greater") == 1.0
