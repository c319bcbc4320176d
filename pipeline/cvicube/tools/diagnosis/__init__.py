"""Which clusters are real: a verdict on each, with its evidence."""

from cvicube.tools.diagnosis.diagnosing import diagnose
from cvicube.tools.diagnosis.result import Diagnosis

__all__ = ["Diagnosis", "diagnose"]
