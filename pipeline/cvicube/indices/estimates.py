"""Estimates of the indices that visit all pairs or all neighbours, for more points than that is worth."""

import math
from collections.abc import Sequence

import numpy as np

from cvicube.geometry import Partition, Sample
from cvicube.indices import correlation, neighbourhoods, neighbours, pairwise
from cvicube.indices.base import Index
from cvicube.indices.scoring import Scores, measure

_REPLICATES = 200
_SILHOUETTES = {pairwise.silhouette, pairwise.silhouette_clusters}
# Smooth functions of means over the points. A sample says little about an extreme, such as Dunn's.
_ESTIMABLE = _SILHOUETTES | {
    pairwise.hubert_within,
    pairwise.hubert_between,
    correlation.modified_hubert,
    correlation.modified_hubert_normalized,
    correlation.point_biserial,
    correlation.mcclain_rao,
    neighbours.connectivity,
    neighbours.wcnn,
    neighbours.cvnn,
    neighbourhoods.lisi,
}


def can_estimate(index: Index) -> bool:
    return any(index.function is function for function in _ESTIMABLE)


def estimate(indices: Sequence[Index], partition: Partition, seed: int = 0) -> tuple[Scores, dict[int, float]]:
    """Score a sample of the rows. Return the scores, and by position the standard error of each that is an estimate.

    A silhouette that needs no pairs, as under the cosine, is exact.
    """
    sample, is_exact = Sample(partition, seed), partition.points.form.is_squared
    subjects = [partition if is_exact and index.function in _SILHOUETTES else sample for index in indices]
    each = [measure([index], subject) for index, subject in zip(indices, subjects, strict=True)]
    scores = Scores([one.values[0] for one in each], {i: one.problems[0] for i, one in enumerate(each) if one.problems})
    estimated = [i for i, subject in enumerate(subjects) if subject is sample and not math.isnan(scores.values[i])]
    if not estimated:
        return scores, {}
    sampled, values = [indices[i] for i in estimated], np.take(scores.values, estimated)
    spreads = np.nanstd([measure(sampled, one).values for one in sample.replicates(_REPLICATES)], axis=0, ddof=1)
    # Replicates of a sample that missed a rare event all agree, yet it is not exact.
    least = np.abs(measure(sampled, sample.with_one_row_on_a_border()).values - values)
    return scores, dict(zip(estimated, np.fmax(spreads, least).tolist(), strict=True))
