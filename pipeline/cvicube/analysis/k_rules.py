"""From a curve over k to a number of clusters. A curve is a Series indexed by ascending k, without missing values."""

import math
from itertools import groupby
from typing import NamedTuple

import numpy as np
import pandas as pd

from cvicube.core.arrays import Floats

EDGE, RISING, NO_KNEE = "at the edge of the range", "still rising at the edge of the range", "no knee"
CLEAR = 3  # standard errors
SHARP = 4  # at a knee, the step before is this many times any step after
STRONG = 0.8  # the prediction strength that Tibshirani and Walther ask for


class Pick(NamedTuple):
    k: int | None
    remark: str = ""


def optimum(curve: pd.Series, greater_is_better: bool, ties_to_larger: bool = False) -> Pick:
    values = curve if greater_is_better else -curve
    return _flagged((values[::-1] if ties_to_larger else values).idxmax(), curve)


def knee(curve: pd.Series, greater_is_better: bool) -> Pick:
    """Pick the k at which a curve with a trend turns most sharply, if it turns sharply at all.

    That is where a curve that improves with k levels off, or where one that worsens starts to.
    """
    if len(curve) < 3:
        return Pick(None, f"{NO_KNEE}: that takes three values of k")
    curve = curve if greater_is_better else -curve
    curve = curve[::-1] if curve.iloc[-1] < curve.iloc[0] else curve
    values = curve.to_numpy()
    gains = np.diff(values) / np.abs(np.diff(curve.index))
    later = np.maximum.accumulate(np.abs(gains)[::-1])[::-1][1:]
    turns = gains[:-1] / (later + 1e-3 * np.ptp(values) + 5e-324)  # steps of no size beside the whole make no knee
    return Pick(int(curve.index[turns.argmax() + 1])) if turns.max() >= SHARP else Pick(None, NO_KNEE)


def largest_strong(curve: pd.Series) -> Pick:
    strong = curve.index[curve >= STRONG]
    return _flagged(strong[-1], curve) if len(strong) else Pick(None, f"never reaches {STRONG}")


def first_where(holds: pd.Series) -> Pick:
    """Pick the smallest k at which a rule says to stop, or else the last."""
    return _flagged(holds.idxmax() if holds.any() else holds.index[-1], holds)


def gap(observed: Floats, references: Floats) -> tuple[Floats, Floats]:
    """Return the gap and its standard error, from W by k and W by reference and k (Tibshirani et al., 2001)."""
    logs = np.log(references)
    return logs.mean(axis=0) - np.log(observed), logs.std(axis=0, ddof=1) * math.sqrt(1 + 1 / len(logs))


def one_standard_error(gaps: pd.Series, errors: pd.Series) -> Pick:
    """Pick the smallest k whose gap is within one standard error of the next one's, or above it."""
    return first_where(gaps >= (gaps - errors).shift(-1))


def clear_peak(gaps: pd.Series, errors: pd.Series) -> Pick:
    """Pick the highest gap if it is a peak clearly above that of every smaller k, or else the most gap per cluster.

    Only gaps clearly above zero count. If there is none, the answer is one cluster. Where clusters are not round
    the gap creeps up with k, which is why the highest alone will not do.
    """
    margins = CLEAR * errors[gaps.index] + 1e-9
    clear = gaps[(gaps > margins) & (gaps.index > 1)]
    if clear.empty:
        return Pick(1)
    top, (first, last) = clear.idxmax(), gaps.index[[0, -1]]
    is_peak = top < last and gaps[top] - gaps[gaps.index < top].max() > margins[top]
    k = int(top if is_peak else (clear / clear.index).idxmax())
    return Pick(k, EDGE if k == last or k == first > 2 else RISING if top == last else "")


def hartigan(within: pd.Series, n: int) -> pd.Series:
    """Return (W(k) / W(k + 1) - 1)(n - k - 1), from W at consecutive k (Hartigan, 1975)."""
    return (within / within.shift(-1) - 1) * (n - within.index - 1)


def krzanowski_lai(within: pd.Series, d: int) -> pd.Series:
    """Return the fall of k^(2/d) W on reaching k over its fall on leaving k (Krzanowski and Lai, 1988)."""
    falls = (within * within.index ** (2 / d)).diff().abs()
    return falls / falls.shift(-1)


def duda_hart_limit(size: pd.Series, d: int) -> pd.Series:
    """Return the ratio Je(2) / Je(1) below which a cluster of that size is really two (Duda and Hart, 1973).

    It lies 3.2 standard deviations out, as Milligan and Cooper (1985) chose.
    """
    return 1 - 2 / (math.pi * d) - 3.2 * (2 * (1 - 8 / (math.pi**2 * d)) / (size * d)) ** 0.5


def widest_run(counts: pd.Series) -> range | None:
    """Return the positions of the longest run of one count above 1, by a parameter's value, if it is stable.

    A run is stable if it has four values, and either the last is 1.4 times the first or it fills half of the sweep
    from one end. Narrower ones turn up in data without clusters.
    """
    runs = [list(run) for count, run in groupby(range(len(counts)), counts.tolist().__getitem__) if count > 1]
    widest = max(runs, key=len, default=[])
    if len(widest) < 4:
        return None
    first, last = widest[0], widest[-1]
    cut_short = 2 * len(widest) >= len(counts) and (first == 0 or last == len(counts) - 1)
    return range(first, last + 1) if cut_short or counts.index[last] >= 1.4 * counts.index[first] else None


def _flagged(k: object, curve: pd.Series) -> Pick:
    return Pick(int(k), EDGE if k != 1 and k in (curve.index[0], curve.index[-1]) else "")  # type: ignore[call-overload]
