"""From a cube to answers: which indices track the error, and which pick well."""

from cvicube.analysis.picks import random_regret, regret
from cvicube.analysis.questions import QUESTIONS
from cvicube.analysis.rankings import difference, mean_error, ranking, summary
from cvicube.analysis.tau import kendall, kendall_details, noise_baseline

__all__ = [
    "QUESTIONS",
    "difference",
    "kendall",
    "kendall_details",
    "mean_error",
    "noise_baseline",
    "random_regret",
    "ranking",
    "regret",
    "summary",
]
