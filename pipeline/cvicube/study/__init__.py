"""What a study is, and the engine that computes its cells."""

from cvicube.study.blocks import Block, Cursor, Results
from cvicube.study.engine import draw, evaluate, fit_and_score, fit_whole, score_fit
from cvicube.study.study import AXES, DIMS, Study

__all__ = [
    "AXES",
    "DIMS",
    "Block",
    "Cursor",
    "Results",
    "Study",
    "draw",
    "evaluate",
    "fit_and_score",
    "fit_whole",
    "score_fit",
]
