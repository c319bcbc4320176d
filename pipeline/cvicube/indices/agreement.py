"""External indices: how the labels agree with the true classes."""

import math

from cvicube.geometry import Agreement
from cvicube.indices.base import external


@external(greater_is_better=False)
def error(a: Agreement) -> float:
    """The share of points that differ under the best matching of clusters to classes: eq. 2 of Brun et al. (2007)."""
    return a.error


@external(greater_is_better=True)
def hubert(a: Agreement) -> float:
    """The share of all pairs that are together in both labellings: eq. 16 of Brun et al. (2007)."""
    both, _, _, pairs = a.pairs
    return both / pairs


@external(greater_is_better=True)
def hubert_normalized(a: Agreement) -> float:
    """The correlation, over pairs, of being together in each labelling: eq. 17 of Brun et al. (2007)."""
    both, truth, labels, pairs = a.pairs
    return (pairs * both - truth * labels) / math.sqrt(truth * (pairs - truth) * labels * (pairs - labels))


@external(greater_is_better=True)
def rand(a: Agreement) -> float:
    """The share of pairs on which the labellings agree, together or apart (Rand, 1971)."""
    both, truth, labels, pairs = a.pairs
    return (pairs - truth - labels + 2 * both) / pairs


@external(greater_is_better=True)
def jaccard(a: Agreement) -> float:
    """The pairs together in both labellings, over those together in either (Jaccard, 1912)."""
    both, truth, labels, _ = a.pairs
    return both / (truth + labels - both)


@external(greater_is_better=True)
def fowlkes_mallows(a: Agreement) -> float:
    """The geometric mean of precision and recall over pairs (Fowlkes and Mallows, 1983)."""
    both, truth, labels, _ = a.pairs
    return both / math.sqrt(truth * labels)
