"""Indices of memberships: each point's share in each cluster."""

from typing import Annotated

import numpy as np
from annotated_types import Ge

from cvicube.geometry import FuzzyPartition
from cvicube.geometry.distances import between
from cvicube.indices.base import internal

Fuzzifier = Annotated[float, Ge(1)]


@internal(greater_is_better=True, needs="memberships")
def partition_coefficient(f: FuzzyPartition) -> float:
    """The points' mean sum of squared memberships, from 1/k to 1 for hard clusters (Bezdek, 1974)."""
    return np.square(f.memberships).sum() / f.n


@internal(greater_is_better=False, needs="memberships")
def partition_entropy(f: FuzzyPartition) -> float:
    """The mean entropy of a point's memberships, from 0 for hard clusters to log k (Bezdek, 1974)."""
    shares = f.memberships[f.memberships > 0]
    return shares @ -np.log(shares) / f.n


@internal(greater_is_better=False, needs="memberships")
def fuzzy_xie_beni(f: FuzzyPartition, b: Fuzzifier = 2.0) -> float:
    """Fuzzy c-means' objective for each point, over the least squared distance of two centres (Xie and Beni, 1991)."""
    centres, _, within = f.centres(b)
    gaps = between(centres, centres)[np.triu_indices(len(centres), 1)]
    return within / f.n / gaps.min() ** 2 if len(gaps) else np.nan


@internal(greater_is_better=False, needs="memberships")
def fukuyama_sugeno(f: FuzzyPartition, b: Fuzzifier = 2.0) -> float:
    """The fuzzy sum of squares within clusters, less that between them (Fukuyama and Sugeno, 1989)."""
    centres, weights, within = f.centres(b)
    return within - weights @ np.square(centres).sum(axis=1)


@internal(greater_is_better=True, needs="memberships", cost="pairs")
def fuzzy_silhouette(f: FuzzyPartition, alpha: Annotated[float, Ge(0)] = 1.0) -> float:
    """The mean silhouette width, weighted by the lead of a point's largest membership (Campello and Hruschka, 2006)."""
    second, first = np.sort(np.c_[np.zeros(f.n), f.memberships], axis=1)[:, -2:].T
    weights = (first - second) ** alpha
    return weights @ f.partition.silhouette_widths / weights.sum()
