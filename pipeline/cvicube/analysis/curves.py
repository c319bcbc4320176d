"""Reading an index's values over k by the index's own rule, for one curve or millions at once."""

import numpy as np

from cvicube.core.arrays import Bools, Floats, Ints

NO_K = 0
CLEAR = 3  # standard errors
SHARP = 4  # at a knee, the step before is this many times any step after
SHARP_AT_TWO = 7  # cutting one even stretch of points in two gains 5.4 times as much as the next cut
STRONG = 0.8  # the prediction strength that Tibshirani and Walther ask for


def pick_k(
    values: Floats,
    ks: Ints,
    rule: str,
    greater_is_better: bool,
    *,
    resampled: bool = False,
    errors: Floats | None = None,
) -> Ints:
    """Return the k that `rule` picks on each curve, or `NO_K` where it picks none.

    The last axis of `values` runs over the ascending `ks`, and NaN is passed over. `resampled` marks a relative index.
    `errors` are the standard errors that the rules "one_standard_error" and "clear_peak" need.
    """
    values = np.asarray(values, float) * (1 if greater_is_better else -1)
    ks = np.broadcast_to(ks, values.shape)
    match rule:
        case "best" if resampled:  # one cluster is always reproduced, and two stable clusters may well be four
            return _first(_is_highest(np.where(ks > 1, values, np.nan))[..., ::-1], ks[..., ::-1])
        case "best":
            return _first(_is_highest(values), ks)
        case "knee":
            return _knee(*_defined_first(values, ks))
        case "threshold":
            return _first((values >= STRONG)[..., ::-1], ks[..., ::-1])
        case "one_standard_error" if errors is not None:
            return _one_standard_error(*_defined_first(values, ks, errors))
        case "clear_peak" if errors is not None:
            return _clear_peak(*_defined_first(values, ks, errors))
    lacking = " without standard errors" * (rule in ("one_standard_error", "clear_peak"))
    raise ValueError(f"cannot pick k by the rule {rule!r}{lacking}")


def _knee(values: Floats, ks: Ints) -> Ints:
    """Pick where a curve that improves with k levels off sharply, or where one that worsens starts to."""
    if values.shape[-1] < 3:
        return np.full(values.shape[:-1], NO_K)
    last = (~np.isnan(values)).sum(-1, keepdims=True) - 1
    positions = np.arange(values.shape[-1])
    worsens = np.take_along_axis(values, last, -1) < values[..., :1]
    rising = np.where(worsens & (positions <= last), last - positions, positions)
    values, ks = np.take_along_axis(values, rising, -1), np.take_along_axis(ks, rising, -1)
    gains = np.diff(values) / np.abs(np.diff(ks))
    later = np.fmax.accumulate(np.abs(gains)[..., ::-1], -1)[..., ::-1][..., 1:]
    span = np.fmax.reduce(values, -1, keepdims=True) - np.fmin.reduce(values, -1, keepdims=True)
    turns = gains[..., :-1] / (later + 1e-3 * span + 5e-324)  # steps of no size beside the whole make no knee
    is_sharp = turns >= np.where(ks[..., :-2] == 1, SHARP_AT_TWO, SHARP)
    return _first(_is_highest(np.where(is_sharp, turns, np.nan)), ks[..., 1:-1])


def _one_standard_error(values: Floats, ks: Ints, errors: Floats) -> Ints:
    """Pick the smallest k that is within one standard error of the next one or above it, or else the last."""
    following = np.concatenate([(values - errors)[..., 1:], np.full_like(values[..., :1], np.nan)], -1)
    return _first(~np.isnan(values) & ~(values < following), ks)


def _clear_peak(gaps: Floats, ks: Ints, errors: Floats) -> Ints:
    """Pick the highest gap if it is a peak clearly above that of every smaller k, or else the most gap per cluster.

    Only gaps clearly above zero count. If there is none, the answer is one cluster. Where clusters are not round
    the gap creeps up with k, which is why the highest alone will not do.
    """
    margins, edge = CLEAR * errors + 1e-9, np.full_like(gaps[..., :1], np.nan)
    clear = np.where((gaps > margins) & (ks > 1), gaps, np.nan)
    before = np.concatenate([edge, np.fmax.accumulate(gaps, -1)[..., :-1]], -1)
    is_peak = _is_highest(clear) & (gaps - before > margins) & ~np.isnan(np.concatenate([gaps[..., 1:], edge], -1))
    picks = np.where(is_peak.any(-1), _first(is_peak, ks), _first(_is_highest(clear / ks), ks))
    return np.where((picks == NO_K) & ~np.isnan(gaps).all(-1), 1, picks)


def _defined_first(values: Floats, *others: np.ndarray) -> list[np.ndarray]:
    order = np.isnan(values).argsort(-1, kind="stable")
    return [np.take_along_axis(np.asarray(array), order, -1) for array in (values, *others)]


def _is_highest(values: Floats) -> Bools:
    return values == np.fmax.reduce(values, -1, keepdims=True)


def _first(holds: Bools, ks: Ints) -> Ints:
    return np.where(holds.any(-1), np.take_along_axis(ks, holds.argmax(-1, keepdims=True), -1)[..., 0], NO_K)
