"""From a cube to answers: which indices find k, which pick well, and which track the error."""

from cvicube.analysis.correlations import correlation, kendall, kendall_details, noise_baseline
from cvicube.analysis.friedman import mean_ranks, post_hoc
from cvicube.analysis.picks import picked_k, random_regret, regret
from cvicube.analysis.questions import QUESTIONS
from cvicube.analysis.rankings import difference, mean_error, ranking, summary

__all__ = [
    "QUESTIONS",
    "correlation",
    "difference",
    "kendall",
    "kendall_details",
    "mean_error",
    "mean_ranks",
    "noise_baseline",
    "picked_k",
    "post_hoc",
    "random_regret",
    "ranking",
    "regret",
    "summary",
]
