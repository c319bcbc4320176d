"""Generative models of the data, each weighted by how plausible its classes are and how much it resembles the data."""

import numpy as np
import pandas as pd

from cvicube.core.seeds import rng_for
from cvicube.models import Model
from cvicube.models.fitted import Frame, gaussian_classes, smoothed_classes
from cvicube.models.resemblance import resemblance
from cvicube.tools.advice import Advice

_GROUPINGS = 3
_DOUBT = 0.15  # a grouping whose expected ARI is lower by this weighs e times less
_STRICTNESS = 4  # the power of the resemblance


def fitted_models(frame: Frame, advice: Advice, size: int, seed: int) -> tuple[list[Model], pd.DataFrame]:
    """Return the models, and a row about each. Their classes are the leading clusterings of `advise` that differ.

    Gaussian classes favour the indices that assume them, so only one model has those.
    """
    groupings = ([advice.pick] * advice.has_clusters + advice.runners_up)[:_GROUPINGS]
    plan = {f"smoothed{rank}": (smoothed_classes, one) for rank, one in enumerate(groupings, 1)}
    plan["gaussian1"] = gaussian_classes, groupings[0]
    models, rows = [], []
    for name, (shape, grouping) in plan.items():
        models.append(shape(frame, grouping.labels, size, name))
        alike = resemblance(shape, frame.leading, grouping.labels, rng_for(seed, "resemblance"))
        rows.append((grouping.name, grouping.k, grouping.expected_ari, alike))
    about = pd.DataFrame(rows, pd.Index(plan, name="model"), ["classes_from", "k", "expected_ari", "resemblance"])
    weights = about["resemblance"].clip(lower=0.01) ** _STRICTNESS * np.exp(about["expected_ari"] / _DOUBT)
    return models, about.assign(weight=weights / weights.sum())
