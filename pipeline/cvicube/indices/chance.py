"""External indices that allow for the agreement which chance alone gives."""

from cvicube.geometry import Agreement
from cvicube.indices.base import external


@external(greater_is_better=True)
def adjusted_rand(a: Agreement) -> float:
    """Rand's index, scaled so that chance gives 0 and equal partitions give 1 (Hubert and Arabie, 1985)."""
    both, truth, labels, pairs = a.pairs
    if both == truth == labels:
        return 1.0
    return 2 * (pairs * both - truth * labels) / (pairs * (truth + labels) - 2 * truth * labels)
