"""External indices from information theory, in natural logarithms."""

import math

from cvicube.core.arrays import Ints
from cvicube.geometry import Agreement
from cvicube.indices.base import external
from cvicube.jit import inline, kernel
from cvicube.jit.arrays import integers


@external(greater_is_better=True)
def normalized_mutual_info(a: Agreement) -> float:
    """The labellings' mutual information over their mean entropy, from 0 to 1 (Strehl and Ghosh, 2002)."""
    mutual, mean_entropy = _information(a)
    return mutual / mean_entropy if mean_entropy else 1.0


@external(greater_is_better=True)
def adjusted_mutual_info(a: Agreement) -> float:
    """Mutual information, scaled so that chance gives 0 and the mean entropy gives 1 (Vinh et al., 2010)."""
    mutual, mean_entropy = _information(a)
    if mutual == mean_entropy:
        return 1.0
    expected = _expected_mutual_information(a.class_sizes, a.cluster_sizes, a.n)
    return (mutual - expected) / (mean_entropy - expected)


@external(greater_is_better=False)
def variation_of_information(a: Agreement) -> float:
    """The information that one labelling has and the other lacks, in nats (Meila, 2007)."""
    mutual, mean_entropy = _information(a)
    return 2 * (mean_entropy - mutual)


def _information(a: Agreement) -> tuple[float, float]:
    """Return the mutual information and the mean of the two entropies."""
    entropies = _entropy(a.class_sizes, a.n) + _entropy(a.cluster_sizes, a.n)
    return min(max(entropies - _entropy(a.counts, a.n), 0.0), entropies / 2), entropies / 2


@kernel
def _entropy(counts: Ints, n: int) -> float:
    entropy = 0.0
    for count in counts:
        if count:
            entropy += count / n * math.log(n / count)
    return entropy


@kernel
def _expected_mutual_information(class_sizes: Ints, cluster_sizes: Ints, n: int) -> float:
    """Classes of one size contribute alike, and so do clusters: there are at most sqrt(2 n) distinct sizes."""
    classes, clusters, distinct, found = integers(n + 1), integers(n + 1), integers(len(cluster_sizes)), 0
    for a in class_sizes:
        classes[a] += 1
    for b in cluster_sizes:
        distinct[found] = b
        found, clusters[b] = found + (clusters[b] == 0), clusters[b] + 1
    expected = 0.0
    for a in class_sizes:
        for b in distinct[: found if classes[a] else 0]:
            expected += classes[a] * clusters[b] * _expected_term(a, b, n)
        classes[a] = 0
    return expected


@inline
def _expected_term(a: int, b: int, n: int) -> float:
    """Walk the hypergeometric law of the overlap from its mode outward, until its weights no longer count."""
    mode, mass, summed = (a + 1) * (b + 1) // (n + 2), 0.0, 0.0
    overlap, weight = mode, 1.0
    while weight > 1e-18:
        mass, summed = mass + weight, summed + weight * overlap * math.log(max(overlap, 1) * n / (a * b))
        weight *= (a - overlap) * (b - overlap) / ((overlap + 1) * (n - a - b + overlap + 1))
        overlap += 1
    overlap, weight = mode, 1.0
    while weight > 1e-18:
        weight *= overlap * (n - a - b + overlap) / ((a - overlap + 1) * (b - overlap + 1))
        overlap -= 1
        mass, summed = mass + weight, summed + weight * overlap * math.log(max(overlap, 1) * n / (a * b))
    return summed / mass / n
