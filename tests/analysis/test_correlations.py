import dask
import numpy as np
import pytest
import xarray as xr
from hypothesis import given, settings
from hypothesis import strategies as st
from scipy.stats import bootstrap, kendalltau, pearsonr, spearmanr

from cvicube.analysis import chunks, correlation, kendall, kendall_details, noise_baseline, summary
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


@pytest.mark.parametrize("dim", DIMS)
@pytest.mark.parametrize(("method", "oracle"), [("pearson", pearsonr), ("spearman", spearmanr)])
def test_pearson_and_spearman_equal_scipy(dim, method, oracle):
    def expected(x, y):
        x, y = x[keep := ~np.isnan(x + y)], y[keep]
        return oracle(x, y).statistic if len(set(x)) > 1 and len(set(y)) > 1 else np.nan

    cube, dims = tied_cube((2, 3, 8, 4, 2)), [dim] if isinstance(dim, str) else dim
    wanted = xr.apply_ufunc(expected, cube.score, cube.error, input_core_dims=[dims, dims], vectorize=True)
    for same in (cube, cube.chunk(realization=3), cube.assign(score=1e200 * cube.score)):
        xr.testing.assert_allclose(correlation(same, dim, method=method).compute(), wanted, atol=1e-12)


@pytest.mark.parametrize(("method", "oracle"), [("pearson", pearsonr), ("spearman", spearmanr)])
def test_their_intervals_agree_with_resampling_literally(method, oracle):
    rng = np.random.default_rng(1)
    x, noise = rng.normal(size=(2, 300))
    y = np.round(x + 0.6 * noise)
    literal = bootstrap((x, y), lambda a, b: oracle(a, b).statistic, paired=True, n_resamples=1000, rng=rng)
    ours = summary(one_row(x, y), "level", method=method)
    np.testing.assert_allclose([ours.low.item(), ours.high.item()], literal.confidence_interval, atol=0.008)


def test_an_external_index_can_be_the_target():
    cube = telling_cube()
    part = cube.isel(model=0, algorithm=0)
    expected = scipy_tau(*(part.score.sel(index=name).to_numpy().ravel() for name in ("wrong_way", "oracle")))
    for oriented, sign in [(False, 1), (True, -1)]:
        found = kendall(part.assign(error=0 * part.error), oriented=oriented, target="Oracle")
        assert found.sel(index="wrong_way").item() == pytest.approx(sign * expected)
    with pytest.raises(ValueError, match=r"unknown target 'good'.*external indices"):
        kendall(cube, target="good")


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
        ([1, 2], [1, np.nan], "too few cells"),
        ([1, np.nan], [1, 2], "one cluster"),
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
