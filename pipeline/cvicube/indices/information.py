"""Information criteria of the Gaussian mixture that the partition defines: -2 log L plus a penalty for its parameters.

A full covariance needs more points in each cluster than there are features. The other forms do not.
"""

import math

from cvicube.geometry import Partition
from cvicube.geometry.gaussians import Covariance, likelihood
from cvicube.indices.base import internal


@internal(greater_is_better=False, one_cluster=True, cost="matrices")
def aic(p: Partition, covariance: Covariance = "full") -> float:
    """-2 log L + 2 K, for the clusters as a Gaussian mixture with K parameters (Akaike, 1974)."""
    fit = p.shared(likelihood, covariance)
    return -2 * fit.mixture + 2 * fit.parameters


@internal(greater_is_better=False, one_cluster=True, cost="matrices")
def caic(p: Partition, covariance: Covariance = "full") -> float:
    """The consistent AIC: -2 log L + K (log n + 1) (Bozdogan, 1987)."""
    return bic(p, covariance) + p.shared(likelihood, covariance).parameters


@internal(greater_is_better=False, one_cluster=True, cost="matrices")
def bic(p: Partition, covariance: Covariance = "full") -> float:
    """-2 log L + K log n, which is also the minimum description length (Schwarz, 1978)."""
    fit = p.shared(likelihood, covariance)
    return -2 * fit.mixture + fit.parameters * math.log(p.n)


@internal(greater_is_better=False, one_cluster=True, cost="matrices")
def icl(p: Partition, covariance: Covariance = "full") -> float:
    """BIC with the likelihood of the points and their labels, which penalises overlap (Biernacki et al., 2000)."""
    fit = p.shared(likelihood, covariance)
    return -2 * fit.complete + fit.parameters * math.log(p.n)
