"""The space in which a fitted scikit-learn Pipeline made its clusters."""

from typing import Any

import numpy as np
import pandas as pd

from cvicube.core.arrays import is_sparse


def was_fitted_to(estimator: Any, X: Any) -> bool:
    """Whether it is a Pipeline whose steps take X as it is, with any gaps, text and ids that they have seen."""
    if not hasattr(estimator, "steps") or getattr(estimator[-1], "metric", None) == "precomputed":
        return False
    if isinstance(X, pd.DataFrame):
        return list(getattr(estimator, "feature_names_in_", ())) == list(X.columns)
    return (isinstance(X, np.ndarray) or is_sparse(X)) and getattr(estimator, "n_features_in_", None) == X.shape[-1]


def before_clusterer(estimator: Any, X: Any) -> tuple[Any, Any]:
    """Return a fitted Pipeline's last step, and the array that this step is given."""
    while hasattr(estimator, "steps"):
        X, estimator = estimator[:-1].transform(X) if len(estimator) > 1 else X, estimator[-1]
    return estimator, X
