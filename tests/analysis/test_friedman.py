import numpy as np
import pytest
from scipy import stats

from cvicube.analysis import mean_ranks, post_hoc, regret
from synthetic_cubes import cube_of, factorial, real_sets, silenced, telling_cube, unfinished

# Twelve data sets by four indices, with ties. The expected values below are R's.
REGRETS = np.array(
    [
        [1, 3, 7, 4], [0, 2, 9, 2], [2, 1, 6, 8], [0, 0, 5, 3], [4, 9, 15, 6], [1, 8, 3, 12],
        [3, 5, 19, 4], [0, 6, 2, 17], [2, 2, 14, 1], [5, 16, 13, 20], [1, 0, 11, 10], [0, 4, 18, 7],
    ]
) / 100  # fmt: skip
FRIEDMAN = 18.12821, 0.0004138648  # friedman.test(REGRETS)
QTUKEY = 3.63316  # qtukey(0.95, 4, Inf)
WILCOXON = 0.0141164, 0.00366229, 0.0025165, 0.0358382, 0.018332, 0.366247  # wilcox.test(paired = TRUE)
HOLM = 0.0564656, 0.0183115, 0.015099, 0.0716765, 0.0564656, 0.366247  # p.adjust(WILCOXON)


def cube_with(regrets):
    """Index i picks algorithm i, and the last algorithm has no error."""
    sets, count = regrets.shape
    score = np.broadcast_to(-np.eye(count + 1, count), (sets, 1, 1, count + 1, count)).copy()
    return cube_of(score, np.pad(regrets, [(0, 0), (0, 1)])[:, None, None])


def test_friedmans_test_and_the_critical_difference():
    ranks = mean_ranks(cube_with(REGRETS))
    np.testing.assert_allclose(ranks.mean_rank.sortby("index"), stats.rankdata(REGRETS, axis=1).mean(0))
    assert list(ranks["index"]) == ["index0", "index1", "index3", "index2"]
    assert (ranks.statistic, ranks.pvalue) == pytest.approx(FRIEDMAN, rel=1e-5)
    assert ranks.critical_difference == pytest.approx(QTUKEY / 2**0.5 * (4 * 5 / (6 * 12)) ** 0.5, rel=1e-5)


def test_post_hoc_tests():
    pairs = post_hoc(cube_with(REGRETS))
    for (first, second), row in pairs.iterrows():
        differences = np.round(REGRETS[:, int(first[-1])] - REGRETS[:, int(second[-1])], 9)
        assert row.difference == pytest.approx(differences.mean())
    ranks = mean_ranks(cube_with(REGRETS))
    gaps = [ranks.mean_rank.sel(index=b) - ranks.mean_rank.sel(index=a) for a, b in pairs.index]
    assert list(pairs.nemenyi < 0.05) == [gap > ranks.critical_difference for gap in gaps]
    np.testing.assert_allclose([pairs.wilcoxon, pairs.holm], [WILCOXON, HOLM], rtol=1e-5)


def test_two_indices_and_indices_that_never_differ():
    two = mean_ranks(cube_with(REGRETS[:, :2]))
    assert two.statistic == pytest.approx((8 - 2) ** 2 / 10)
    same = cube_with(np.zeros((12, 3)))
    assert mean_ranks(same).pvalue == 1 and (mean_ranks(same).mean_rank == 2).all() and (post_hoc(same).holm == 1).all()


def test_a_real_set_is_one_data_set_however_often_it_is_subsampled():
    cube = real_sets(8, 3, 20)
    by_set = regret(cube).mean(["sigma2", "realization"]).to_numpy()
    assert mean_ranks(cube).data_sets == 8
    assert mean_ranks(cube).pvalue == pytest.approx(stats.friedmanchisquare(*by_set.T).pvalue)
    assert mean_ranks(cube.drop_vars("is_real")).data_sets == 160


def test_a_silent_index_ranks_last_and_a_pending_set_is_left_out():
    cube = cube_with(REGRETS)
    assert mean_ranks(silenced(cube, index=0))["index"][-1] == "index0"
    assert mean_ranks(unfinished(cube, model=[0, 1], index=0)).data_sets == 10


def test_by_factor():
    cube = factorial(cube_with(REGRETS), d=[2, 8] * 6)
    assert mean_ranks(cube, by="d").pvalue[1] == pytest.approx(stats.friedmanchisquare(*REGRETS[1::2].T).pvalue)
    assert post_hoc(cube, by="d").loc[(8, "index0", "index2")].difference == pytest.approx(-0.44 / 6)


def test_external_indices_are_not_ranked():
    assert list(mean_ranks(telling_cube(), "level")["index"]) == ["good", "noise_only", "wrong_way"]
    with pytest.raises(ValueError, match="at least two"):
        mean_ranks(telling_cube().sel(index=["good", "oracle"]))
