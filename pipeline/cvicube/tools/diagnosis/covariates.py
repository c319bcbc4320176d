"""Whether a cluster follows something that was recorded beside the data, such as the batch or the depth."""

from collections.abc import Hashable, Iterator, Mapping
from typing import Any, NamedTuple

import numpy as np
import pandas as pd

from cvicube.core.arrays import Bools, Ints

_FOLLOWS, _LEVEL = 0.75, 0.05  # the least strength, and the greatest p-value
_MAX_CODES = 12  # so few whole numbers are names, as of batches
_CONFINED = 0.8  # of a level's points lie in a cluster that has the level to itself


class Pattern(NamedTuple):
    strength: float  # from 0 to 1
    pvalue: float
    words: str


def by_name(covariates: Any) -> dict[Hashable, Any]:
    """Return each covariate, which is a column's name or a value for each point, under its name."""
    if covariates is None:
        return {}
    if isinstance(covariates, Mapping | pd.DataFrame):
        return dict(covariates.items())
    is_several = isinstance(covariates, list | tuple) and (
        all(np.ndim(one) for one in covariates)
        or (all(isinstance(one, str) for one in covariates) and len(set(covariates)) == len(covariates))
    )
    each = covariates if is_several else [covariates]
    unnamed = [f"covariate {i + 1}" if is_several else "covariate" for i in range(len(each))]
    names = [one if isinstance(one, str) else getattr(one, "name", None) for one in each]
    return {name or other: one for name, other, one in zip(names, unnamed, each, strict=True)}


def checked(name: Hashable, values: Any, n: int) -> pd.Series:
    if np.shape(values) != (n,):
        raise ValueError(f"{name} must hold one value for each of {n} points, but its shape is {np.shape(values)}")
    return pd.Series(values).infer_objects()


def associations(covariates: dict[Hashable, pd.Series], labels: Ints, nearest: Ints) -> pd.DataFrame:
    """Return, for each cluster and covariate, the strongest pattern and whether the cluster follows it."""
    rows = []
    for name, values in covariates.items():
        values, its = values.dropna(), labels[values.notna().to_numpy()]
        for cluster, other in enumerate(nearest):
            inside = its == cluster
            if inside.any() and not inside.all():
                found = _shifts(values, inside, its == other) if _is_amount(values) else _levels(values, inside)
                best = max(found, key=lambda one: (one.pvalue <= _LEVEL, one.strength))
                follows = best.strength >= _FOLLOWS and best.pvalue <= _LEVEL
                rows.append((cluster, name, float(best.strength), best.words, follows))
    table = pd.DataFrame(rows, columns=["cluster", "covariate", "strength", "pattern", "follows"])
    return table.astype({"cluster": int, "follows": bool})


def _is_amount(values: pd.Series) -> bool:
    if values.dtype.kind not in "iuf":
        return False
    return values.nunique() > min(_MAX_CODES, len(values) / 2) or bool((values % 1).any())


def _shifts(values: pd.Series, inside: Bools, beside: Bools) -> Iterator[Pattern]:
    """The rank-biserial correlation against the rest, and against the nearest cluster, as when depth cuts one type."""
    from scipy.stats import mannwhitneyu

    numbers = values.to_numpy(float)
    for others, whom in (~inside, "the rest"), (beside, "its nearest"):
        if others.any():
            test = mannwhitneyu(numbers[inside], numbers[others])
            shift = 2 * test.statistic / inside.sum() / others.sum() - 1
            yield Pattern(abs(shift), test.pvalue, f"{'higher' if shift > 0 else 'lower'} than {whom}")


def _levels(values: pd.Series, inside: Bools) -> Iterator[Pattern]:
    """How far the cluster is from the overall shares towards holding only one level, or only levels of its own."""
    from scipy.stats import hypergeom

    codes, names = pd.factorize(values)
    n, size, totals = len(codes), inside.sum(), np.bincount(codes)
    counts = np.bincount(codes[inside], minlength=len(totals))

    def excess(held: Any, total: Any) -> Any:
        return np.maximum(held / size - total / n, 0) / np.maximum(1 - total / n, 1 / n)

    def pattern(held: int, total: int, choices: float, what: object) -> Pattern:
        words = f"{held / size:.0%} {what}, against {total / n:.0%} of all points"
        return Pattern(excess(held, total), hypergeom.sf(held - 1, n, total, size) * choices, words)

    best = excess(counts, totals).argmax()
    yield pattern(counts[best], totals[best], len(totals), f"in {names[best]}")
    own = (counts > _CONFINED * totals) & (totals >= 3)
    if own.sum() > 1:
        subsets = 2.0 ** min(len(totals), 500)
        yield pattern(counts[own].sum(), totals[own].sum(), subsets, f"in {own.sum()} levels that are rare elsewhere")
