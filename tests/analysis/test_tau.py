import dask
import numpy as np
import pytest
import xarray as xr
from hypothesis import given, settings
from hypothesis import strategies as st
from scipy.stats import kendalltau

from cvicube.analysis import chunks, kendall, kendall_details, noise_baseline
from synthetic_cubes import cube_of, telling_cube, tied_cube

DIMS = [["sigma2", "realization"], "realization", "algorithm", ["algorithm", "model"]]


def scipy_tau(x, y):
    keep = ~np.isnan(x) & ~np.isnan(y)
    return kendalltau(x[keep], y[keep]).statistic if keep.sum() > 1 else np.nan


def one_row(x, y):
    return cube_of(np.array(x, float).reshape(1, 1, -1, 1, 1), np.array(y, float).reshape(1, 1, -1, 1))


@pytest.mark.parametrize("dim", DIMS)
def test_equals_scipy_with_ties_and_gaps(dim):
    cube = tied_cube()
    dims = [dim] if isinstance(dim, str) else dim
    expected = xr.apply_ufunc(scipy_tau, cube.score, cube.error, input_core_dims=[dims, dims], vectorize=True)
    xr.testing.assert_allclose(kendall(cube, dim), expected, rtol=0, atol=1e-14)
    xr.testing.assert_equal(kendall_details(cube, dim).cells, (cube.score + cube.error).count(dim))


values = st.one_of(st.integers(0, 3).map(float), st.floats())


@settings(derandomize=True, deadline=None, max_examples=150)
@given(st.lists(st.tuples(values, values), min_size=1, max_size=40))
def test_any_row_equals_scipy(pairs):
    x, y = np.array(pairs).T
    np.testing.assert_allclose(kendall(one_row(x, y)).item(), scipy_tau(x, y), atol=1e-14)


def test_a_long_row_does_not_overflow():
    x, noise = np.random.default_rng(0).normal(size=(2, 200_000))
    y = np.round(x + noise, 1)
    assert kendall(one_row(x, y)).item() == pytest.approx(scipy_tau(x, y), abs=1e-12)


@pytest.mark.parametrize(
    ("x", "y", "reason"),
    [
        ([1, np.nan], [1, 2], "too few cells"),
        ([1, 2, 3], [0, 0, 0], "constant error"),
        ([5, 5, 5], [0, 1, 2], "constant index"),
    ],
)
def test_undefined_comes_with_its_reason(x, y, reason):
    details = kendall_details(one_row(x, y))
    assert np.isnan(details.tau.item())
    assert details.reason.item() == reason


def test_orientation_shows_an_index_that_points_the_wrong_way():
    cube = telling_cube()
    raw, oriented = (kendall(cube, oriented=flag).mean(["model", "algorithm"]).to_series() for flag in (False, True))
    assert raw["good"] < -0.8 and raw["wrong_way"] < -0.8
    assert oriented["good"] > 0.8 and oriented["wrong_way"] < -0.8


def test_noise_baseline_is_the_tau_of_sigma2():
    cube = tied_cube()
    error = cube.error.isel(model=1, algorithm=2).to_numpy()
    expected = scipy_tau(np.repeat(cube.sigma2.to_numpy(), error.shape[1]), error.ravel())
    assert noise_baseline(cube).isel(model=1, algorithm=2).item() == pytest.approx(expected)


def test_a_selection_keeps_its_answer():
    cube = tied_cube()
    pick = {"algorithm": "algorithm1", "index": "index2"}
    xr.testing.assert_allclose(kendall(cube.sel(pick), oriented=True), kendall(cube, oriented=True).sel(pick))


@settings(derandomize=True, deadline=None, max_examples=12)
@given(st.sampled_from(DIMS), st.integers(5, 20), st.integers(1, 4), st.sampled_from([1000, 2**27]))
def test_chunks_never_change_the_answer_and_nothing_is_computed_early(dim, realizations, algorithms, budget):
    def refuse(*args, **kwargs):
        raise AssertionError("computed before being asked")

    cube = tied_cube()
    with dask.config.set({"array.chunk-size": budget}, scheduler=refuse):
        lazy = kendall_details(cube.chunk(model=1, realization=realizations, algorithm=algorithms), dim, oriented=True)
    xr.testing.assert_equal(lazy.compute(), kendall_details(cube, dim, oriented=True))


def test_no_chunk_exceeds_the_budget():
    with dask.config.set({"array.chunk-size": 1000}):
        merged = chunks.whole_along(tied_cube().score.chunk(realization=5), ["sigma2", "realization"])
    assert merged.variable.chunksizes["realization"] == (20,)
    assert max(block.nbytes for block in merged.data.blocks.ravel()) <= 1000


def test_bad_input_is_named():
    with pytest.raises(ValueError, match="did you mean 'realization'"):
        kendall(tied_cube(), "realisation")
    with pytest.raises(ValueError, match="dim is empty"):
        kendall(tied_cube(), [])
    with pytest.raises(ValueError, match="expected a cube"):
        kendall(tied_cube().score)
