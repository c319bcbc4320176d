"""What a study is, and the engine that computes its cells."""

from cvicube.study.engine import Block, Results, draw, evaluate, fit_and_score, score_fit
from cvicube.study.study import DIMS, Study

__all__ = ["DIMS", "Block", "Results", "Study", "draw", "evaluate", "fit_and_score", "score_fit"]
