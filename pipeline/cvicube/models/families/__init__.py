"""Families of simulated data sets. Each draw has its own size, number of features, classes and difficulty.

`sigma2` multiplies the noise, and 1 gives each family its intended range from easy to hard.
"""

from collections.abc import Callable
from typing import Any

from cvicube.models.base import Model
from cvicube.models.families import clouds, figures, nuisance, omics, single_clouds, tables, unseen


def _family(*functions: Callable[..., Any]) -> dict[str, Model]:
    return {function.__name__: Model(function.__name__, function) for function in functions}


STRUCTURED = _family(
    clouds.blobs,
    figures.patches,
    omics.microarrays,
    tables.measurements,
    figures.strokes,
    clouds.ellipses,
    figures.rings,
    omics.read_counts,
    tables.styles,
    figures.collages,
    clouds.heavy_tails,
    figures.interleaved,
    omics.time_courses,
    tables.distractors,
    figures.warped,
    clouds.crowds,
    clouds.haloes,
    figures.cradles,
    clouds.crossings,
    nuisance.nested,
    nuisance.gradients,
    nuisance.uneven_depths,
    nuisance.replicates,
    nuisance.many_classes,
    tables.morphometry,
    tables.records,
    tables.taxonomies,
    omics.lineages,
    tables.portraits,
)
"""The families with classes that the ranker of `advise` is trained on."""

SINGLE_CLOUDS = _family(single_clouds.one_gaussian, single_clouds.one_box, single_clouds.one_skewed)
"""Families with a single class, for studies that ask whether an index can answer k = 1."""

UNSEEN = _family(
    unseen.territories, unseen.walks, unseen.compositions, unseen.surveys, unseen.methylation, unseen.waves
)
"""Families with classes that the ranker is neither trained nor calibrated on."""

FAMILIES = STRUCTURED | SINGLE_CLOUDS | UNSEEN
