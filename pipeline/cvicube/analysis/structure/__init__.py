"""The one verdict on structure: is there more than one population?"""

from cvicube.analysis.structure.judging import LEVEL, Verdict, verdict

__all__ = ["LEVEL", "Verdict", "verdict"]
