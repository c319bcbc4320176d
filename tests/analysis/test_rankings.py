from itertools import combinations

import numpy as np
import pytest
import xarray as xr
from hypothesis import given, settings
from hypothesis import strategies as st
from scipy import stats

from cvicube.analysis import QUESTIONS, difference, kendall, mean_error, random_regret, ranking, regret, summary
from synthetic_cubes import cube_of, factorial, real_sets, silenced, telling_cube, tied_cube, unfinished

nan = np.nan
WITHOUT_K = [name for name in QUESTIONS if name != "k"]


def one_data_set(scores, errors, **options):
    return cube_of(np.array(scores, float).T[None, None, None], np.array([[[errors]]], float), **options)


def test_regret_is_the_picks_error_less_the_least():
    scores = [[1, 2, 3], [1, 2, 3], [1, 5, 1], [nan, 2, nan], [nan, nan, nan]]
    cube = one_data_set(scores, [0.3, 0.1, 0.5], greater_is_better=[False, True, False, False, False])
    np.testing.assert_allclose(regret(cube).squeeze(), [0.2, 0.4, 0.3, 0, nan])
    assert random_regret(cube).item() == pytest.approx(0.2)


def test_regret_needs_a_choice_and_every_candidate():
    assert regret(one_data_set([[1, nan]], [0.3, nan])).isnull().all()
    assert regret(unfinished(one_data_set([[1, 2, 3]], [0.3, 0.1, 0.5]), algorithm=1)).isnull().all()


@pytest.mark.parametrize("question", WITHOUT_K)
def test_ranking_finds_the_good_index_and_keeps_the_truth_apart(question):
    cube = telling_cube()
    ranked = ranking(cube, question)
    assert list(ranked["index"]) == ["good", "noise_only", "wrong_way"]
    assert list(ranked.gain_low > 0) == [True, False, False]
    assert ranked.gain_high.sel(index="wrong_way") < 0
    assert (ranked.cells == cube.error.size).all()
    assert list(ranking(cube, question, external=True)["index"]) == ["oracle"]


def test_pooling_flatters_an_index_that_knows_only_the_noise():
    pooled, level = (summary(telling_cube(), question).sel(index="noise_only") for question in ("pooled", "level"))
    assert pooled.low > 0.6
    assert level.low < 0 < level.high


@pytest.mark.parametrize("question", ["pooled", "level", "choice"])
def test_values_are_means_of_oriented_tau(question):
    cube = telling_cube()
    tau = kendall(cube, QUESTIONS[question].dims, oriented=True)
    expected = tau.mean([dim for dim in tau.dims if dim not in ("model", "index")])
    xr.testing.assert_allclose(summary(cube, question, by="model").value, expected)


def test_a_silent_index_counts_as_a_guess_but_a_pending_one_is_left_out():
    cube = telling_cube().sel(index=["oracle"])
    pending = unfinished(cube, model=0, index=0)
    silent = pending.assign(status=pending.status.where(pending.status > 0, 4))
    assert summary(pending, "level").value.item() == pytest.approx(1)
    assert summary(silent, "level").value.item() == pytest.approx(0.5)
    assert summary(pending, "regret").value.item() == 0
    assert summary(silent, "regret").value.item() == pytest.approx(random_regret(cube)[0].mean() / 2)
    assert list(summary(silent, "level", by="model").reason[:, 0]) == ["one cluster", ""]


def test_interval_agrees_with_resampling_realizations_literally():
    rng = np.random.default_rng(1)
    shared = rng.normal(size=(2, 1, 80))
    x, noise = shared + 0.5 * rng.normal(size=(2, 3, 80))
    y = np.round(x + noise)
    literal = stats.bootstrap(
        (np.arange(80),), lambda r: stats.kendalltau(x[:, r], y[:, r]).statistic, n_resamples=1500, rng=rng
    ).confidence_interval
    ours = summary(cube_of(x[None, ..., None, None], y[None, ..., None]), "pooled")
    np.testing.assert_allclose([ours.low.item(), ours.high.item()], literal, atol=0.015)


def test_copies_within_a_realization_do_not_narrow_the_interval():
    once = tied_cube((1, 1, 40, 1, 1))
    thrice = xr.concat([once] * 3, "sigma2").assign_coords(sigma2=[1.0, 2.0, 3.0])
    for question in ("pooled", "level"):
        xr.testing.assert_allclose(*(summary(cube, question)[["low", "high"]] for cube in (once, thrice)))


@pytest.mark.parametrize("tau", [-0.8, 0, 0.4, 0.8])
def test_intervals_cover_the_true_tau(tau):
    rho = np.sin(np.pi * tau / 2)
    x, noise = np.random.default_rng(2).normal(size=(2, 1000, 1, 100, 1))
    result = summary(cube_of(x[..., None], rho * x + np.sqrt(1 - rho**2) * noise), "level", by="model")
    assert 0.92 <= ((result.low <= tau) & (tau <= result.high)).mean() <= 0.98


@pytest.mark.parametrize("realizations", [30, 3500])
def test_mean_error_agrees_with_students_interval(realizations):
    cube = tied_cube((1, 1, realizations, 1, 1))
    errors = cube.error.to_numpy()[cube.error.notnull()]
    low, high = stats.ttest_1samp(errors, 0).confidence_interval()
    ours = mean_error(cube).squeeze()
    assert (ours.value, ours.cells) == (pytest.approx(errors.mean()), errors.size)
    np.testing.assert_allclose([ours.low, ours.high], [low, high], atol=0.06 * (high - low))


def test_pairing_separates_indices_whose_own_intervals_overlap():
    x, noise, extra = np.random.default_rng(3).normal(size=(3, 1, 1, 200, 1))
    error = x + noise
    cube = cube_of(np.stack([x + 0.05 * error, x + 0.01 * extra], -1), error, index=["a", "b"])
    each, paired = summary(cube, "level"), difference(cube, "a", "B", "level")
    assert each.low[0] < each.high[1]
    assert paired.value == pytest.approx(each.value[0] - each.value[1])
    assert paired.low > 0


def test_few_realizations_give_a_value_without_an_interval():
    result = ranking(telling_cube(realizations=4))
    assert result.value.notnull().all() and result.low.isnull().all() and (result.realizations == 4).all()


@pytest.mark.parametrize("question", WITHOUT_K)
def test_a_lazy_cube_ranks_the_same(question):
    cube = tied_cube()
    xr.testing.assert_allclose(*(ranking(c, question, "model") for c in (cube, cube.chunk(realization=7))))


def test_real_data_sets_are_the_unit_of_a_claim_about_them():
    cube = real_sets(indices=4)
    by_set = regret(cube).mean(["sigma2", "realization"]).to_pandas()
    claims = {"model": 0, "realization": 0}
    for a, b in combinations(by_set, 2):
        found = difference(cube, a, b)
        low, high = stats.ttest_rel(by_set[a], by_set[b]).confidence_interval()
        np.testing.assert_allclose([found.low, found.high], [low, high], atol=0.1 * (high - low))
        for unit in claims:
            found = difference(cube, a, b, unit=unit)
            claims[unit] += bool(found.low > 0 or found.high < 0)
    assert claims["model"] <= 1 and claims["realization"] >= 5


def test_the_unit_is_the_model_for_real_sets_and_for_many_simulated_ones():
    real = real_sets(12, 2, 10)
    simulated = factorial(real.drop_vars("is_real"), d=[2, 4] * 6)
    cases = [(real, ()), (real.head(model=3), ()), (simulated, ()), (simulated.head(model=3), ())]
    units = [summary(cube, by=by).unit for cube, by in [*cases, (simulated, "d"), (real, "model")]]
    assert units == ["model"] * 3 + ["realization"] * 3
    assert summary(real.head(model=3)).low.isnull().all()


def test_each_model_counts_once_however_much_of_it_is_finished():
    cube = unfinished(real_sets(12, realizations=6), model=slice(6), realization=slice(1, None))
    overall, each = summary(cube), summary(cube, by="model").value
    np.testing.assert_allclose(overall.value, each.mean("model"))
    np.testing.assert_allclose((overall.high - overall.low) / 2, 2.2 * each.std("model", ddof=1) / 12**0.5, rtol=0.2)


def test_a_factor_keeps_its_models_apart():
    cube = factorial(real_sets(6, 2, 5), d=[8, 2, 2, 8, 8, nan], shape=["ring", "ring", "blob", "ring", "ring", ""])
    found, each = summary(cube, by=["shape", "d"]), regret(cube).mean(["sigma2", "realization"])
    assert found.value.dims == ("shape", "d", "index") and list(found.d) == [2, 8]
    np.testing.assert_allclose(found.value.sel(shape="ring", d=8), each[[0, 3, 4]].mean("model"))
    assert found.value.sel(shape="blob", d=8).isnull().all()
    np.testing.assert_allclose(mean_error(cube, "d").value[0], cube.error[[1, 2]].mean())
    assert difference(cube, "index0", "index1", by="d").value[0] == pytest.approx(
        -each[[1, 2]].mean("model").diff("index").item()
    )


def test_regret_in_a_target_is_the_shortfall_from_its_best():
    cube = one_data_set(
        [[1, 2, 3], [0.5, -0.6, 0.9]], [0, 0, 0], greater_is_better=[False, True], kind=["internal", "external"]
    )
    ranked = ranking(cube, target="index1")
    assert (ranked.value.item(), ranked.measure) == (pytest.approx(0.4), "regret in index1")
    assert list(mean_error(cube, "algorithm", target="index1").value) == [0.5, -0.6, 0.9]


@settings(derandomize=True, deadline=None, max_examples=10)
@given(
    st.sampled_from(WITHOUT_K),
    st.sampled_from([0, 1]),
    st.sampled_from([(), "model"]),
    st.sampled_from(["good", "wrong_way"]),
)
def test_an_index_never_passes_its_twin_by_staying_silent(question, model, by, name):
    cube = telling_cube(6).sel(index=[name, name]).assign_coords(index=["shy", "twin"])
    cube["score"][{"model": 0}] *= -1
    ranked = ranking(silenced(cube, model=model, index=0), question, by)
    assert ranked["rank"].sel(index="twin") == 1
    assert ranked.silent.sel(index="shy").mean() == 0.5


def test_indices_that_tie_share_their_rank():
    cube = telling_cube(6).sel(index=["wrong_way", "good", "good"]).assign_coords(index=["c", "b", "a"])
    assert ranking(cube)["rank"].to_series().to_dict() == {"b": 1, "a": 1, "c": 3}


def test_bad_input_is_named():
    cube = telling_cube()
    for call, message in [
        (lambda: ranking(cube, "poled"), "did you mean 'pooled'"),
        (lambda: ranking(cube, "regret", by="algorithm"), "taken over algorithm"),
        (lambda: ranking(cube, confidence=95), "between 0 and 1"),
        (lambda: ranking(cube.sel(index=["oracle"])), "no internal or relative index"),
        (lambda: difference(cube, "good", "orcle"), "did you mean 'oracle'"),
    ]:
        with pytest.raises(ValueError, match=message):
            call()


def test_indices_are_averaged_over_the_cases_that_none_has_pending():
    cube = real_sets(12, realizations=2)
    partial = unfinished(unfinished(cube, model=slice(4), index=0), index=1)
    found, expected = summary(partial), summary(cube.isel(model=slice(4, None)))
    for name in ("value", "baseline", "cells", "units"):
        np.testing.assert_allclose(found[name].drop_isel(index=1), expected[name].drop_isel(index=1))
    assert found["reason"][1] == "too few cells"
    assert summary(partial, by="model")["value"][:, 2:].notnull().all()
