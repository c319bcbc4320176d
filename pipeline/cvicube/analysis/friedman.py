"""Comparing indices over data sets by their ranks: Friedman's test, and post-hoc tests of each pair (Demšar, 2006)."""

from collections.abc import Callable
from itertools import combinations
from typing import Any

import numpy as np
import pandas as pd
import xarray as xr

from cvicube.analysis.cubes import Dims, is_external, mean
from cvicube.analysis.grouping import by_factors, checked_by, unit_of
from cvicube.analysis.questions import QUESTIONS, performance
from cvicube.analysis.rankings import DIGITS
from cvicube.core.arrays import Floats


def mean_ranks(
    cube: xr.Dataset,
    question: str = "regret",
    by: Dims = (),
    *,
    target: str | None = None,
    method: str = "kendall",
    unit: str | None = None,
    alpha: float = 0.05,
) -> xr.Dataset:
    """Rank the indices that need no truth on each data set, and test whether their mean ranks differ.

    Parameters
    ----------
    cube, question, by, target, method
        As for `summary`. The question's answer is what is ranked.
    unit : {"model", "realization"}, optional
        What counts as one data set: a model, averaged over its realizations, or each realization. The default is
        that of `summary`.
    alpha : float
        The level of the critical difference.

    Returns
    -------
    xarray.Dataset
        By index, best first: `mean_rank`, where 1 is the best and ties share their ranks, and the mean `value`. For
        all of them: the number of `data_sets`, Friedman's `statistic` and `pvalue`, and Nemenyi's
        `critical_difference`, the least difference in mean rank that is significant.

    Examples
    --------
    >>> import cvicube
    >>> indices = ["silhouette", "dunn", "mcclain_rao"]
    >>> cube = cvicube.run(cvicube.Study("model5", {"use": "ward", "k": [2, 4, 6]}, indices, realizations=20))
    >>> found = mean_ranks(cube)
    >>> found["data_sets"].item(), found["critical_difference"].round(2).item()
    (20, 0.74)
    """
    return rank_over_data_sets(performance(cube, question, method, target, by=by), by, unit, alpha)


def post_hoc(
    cube: xr.Dataset,
    question: str = "regret",
    by: Dims = (),
    *,
    target: str | None = None,
    method: str = "kendall",
    unit: str | None = None,
) -> pd.DataFrame:
    """Test each pair of the indices that need no truth, over the data sets.

    Parameters
    ----------
    cube, question, by, target, method, unit
        As for `mean_ranks`.

    Returns
    -------
    pandas.DataFrame
        A row for each pair, with the index of the better mean rank `first`. `difference` is its mean value minus that
        of the `second`. `nemenyi` is the p-value of their difference in mean rank, `wilcoxon` that of the two-sided
        signed-rank test, and `holm` the latter after Holm's correction for all pairs.

    Examples
    --------
    >>> import cvicube
    >>> study = cvicube.Study("model5", {"use": "ward", "k": [2, 4, 6]}, ["silhouette", "dunn"], realizations=5)
    >>> post_hoc(cvicube.run(study))[["difference", "holm"]].to_numpy().tolist()
    [[0.0, 1.0]]
    """
    return compare_pairs(performance(cube, question, method, target, by=by), by, unit)


def compare_pairs(answers: xr.Dataset, by: Dims = (), unit: str | None = None) -> pd.DataFrame:
    """Return `post_hoc` from the result of `performance`."""
    by = checked_by(answers, by, answers.attrs["measure"], answers["value"].dims)
    names = rank_over_data_sets(answers, (), unit)["index"].to_numpy()
    pairs = list(combinations(range(len(names)), 2))
    unit = unit_of(answers, by, unit)

    def reduce(part: xr.Dataset) -> xr.Dataset:
        blocks, sign = _data_sets(part.sel(index=names), by, unit)
        return _each_table(_pair_tests, blocks, ["difference", "nemenyi", "wilcoxon", "holm"], ["pair"] * 4, sign=sign)

    table = by_factors(answers, by, reduce).reset_coords(drop=True).to_dataframe([*by, "pair"]).reset_index()
    first, second = names[np.array(pairs)[table.pop("pair")]].T
    return table.assign(first=first, second=second).set_index([*by, "first", "second"])


def rank_over_data_sets(answers: xr.Dataset, by: Dims = (), unit: str | None = None, alpha: float = 0.05) -> xr.Dataset:
    """Return `mean_ranks` from the result of `performance`."""
    if not 0 < alpha < 1:
        raise ValueError(f"alpha = {alpha!r}: it must lie between 0 and 1, as 0.05 does")
    answers = answers.isel(index=~is_external(answers).to_numpy())
    if answers.sizes["index"] < 2:
        raise ValueError("ranks need at least two internal or relative indices")
    by = checked_by(answers, by, answers.attrs["measure"], answers["value"].dims)
    unit = unit_of(answers, by, unit)
    names = ["mean_rank", "value", "data_sets", "statistic", "pvalue", "critical_difference"]

    def reduce(part: xr.Dataset) -> xr.Dataset:
        blocks, sign = _data_sets(part, by, unit)
        return _each_table(_friedman, blocks, names, ["index"] * 2 + [""] * 4, sign=sign, alpha=alpha)

    result = by_factors(answers, by, reduce).transpose(*by, "index")
    result = result.isel(index=mean(result["mean_rank"], by).round(DIGITS).to_numpy().argsort(kind="stable"))
    attrs = {key: answers.attrs[key] for key in ("question", "measure")}
    return result.drop_attrs().assign_attrs(attrs, unit=unit, alpha=alpha)


def _data_sets(answers: xr.Dataset, by: list[str], unit: str) -> tuple[xr.DataArray, int]:
    """Return each index's value along `data_set`, and the sign that makes less better."""
    counted = answers["counted"]
    counted = counted.where(counted.notnull().all("index"))  # all indices are judged on the same cases
    apart = ["model"] if unit == "model" else ["model", "sigma2", "realization"]
    apart = [dim for dim in apart if dim in counted.dims and dim not in by]
    values = mean(counted, [str(dim) for dim in counted.dims if dim not in (*apart, *by, "index")]).compute()
    values = values.stack(data_set=apart, create_index=False) if apart else values.expand_dims("data_set")
    return values, -1 if QUESTIONS[answers.attrs["question"]].greater_is_better else 1


def _each_table(
    test: Callable[..., tuple[Any, ...]], blocks: xr.DataArray, names: list[str], dims: list[str], **options: float
) -> xr.Dataset:
    """Apply a test to each table of data sets by indices, less its incomplete rows."""
    results = xr.apply_ufunc(
        lambda table: test(table[~np.isnan(table).any(axis=1)].round(DIGITS), **options),
        blocks,
        input_core_dims=[["data_set", "index"]],
        output_core_dims=[[dim] if dim else [] for dim in dims],
        vectorize=True,
    )
    return xr.Dataset(dict(zip(names, results, strict=True)))


def _friedman(table: Floats, sign: int, alpha: float) -> tuple[Floats, Floats, int, float, float, float]:
    from scipy import stats

    n, m = table.shape
    if not n:
        return np.full(m, np.nan), np.full(m, np.nan), 0, np.nan, np.nan, np.nan
    ranks = stats.rankdata(sign * table, axis=1)
    if n < 2:
        statistic, pvalue = np.nan, np.nan
    elif not np.ptp(ranks):
        statistic, pvalue = 0.0, 1.0
    elif m == 2:  # SciPy's function takes three or more; for two, Friedman's is the sign test
        statistic, pvalue = stats.chisquare((ranks == 1).sum(axis=0))
    else:
        statistic, pvalue = stats.friedmanchisquare(*table.T)
    critical = stats.studentized_range.isf(alpha, m, np.inf) * _rank_scale(n, m)
    return ranks.mean(axis=0), table.mean(axis=0), n, statistic, pvalue, critical


def _pair_tests(table: Floats, sign: int) -> tuple[Floats, Floats, Floats, Floats]:
    from scipy import stats

    n, m = table.shape
    first, second = np.triu_indices(m, 1)
    if not n:
        return (np.full(len(first), np.nan),) * 4
    means, ranks = table.mean(axis=0), stats.rankdata(sign * table, axis=1).mean(axis=0)
    nemenyi = stats.studentized_range.sf(np.abs(ranks[first] - ranks[second]) / _rank_scale(n, m), m, np.inf)
    wilcoxon = np.array(
        [_wilcoxon((table[:, a] - table[:, b]).round(DIGITS)) for a, b in zip(first, second, strict=True)]
    )
    return means[first] - means[second], nemenyi, wilcoxon, _holm(wilcoxon)


def _rank_scale(n: int, m: int) -> float:
    """Return the standard deviation against which the studentized range measures a difference in mean rank."""
    return (m * (m + 1) / (12 * n)) ** 0.5


def _wilcoxon(differences: Floats) -> float:
    from scipy import stats

    if np.count_nonzero(differences) < 2:
        return 1.0
    # With ties, SciPy would try every permutation of a small sample, which takes seconds. This is R's way.
    has_ties = not differences.all() or len(np.unique(np.abs(differences))) < len(differences)
    return float(stats.wilcoxon(differences, correction=True, method="asymptotic" if has_ties else "auto").pvalue)


def _holm(pvalues: Floats) -> Floats:
    order, adjusted = pvalues.argsort(), np.empty_like(pvalues)
    adjusted[order] = np.maximum.accumulate(pvalues[order] * np.arange(len(pvalues), 0, -1)).clip(max=1)
    return adjusted
