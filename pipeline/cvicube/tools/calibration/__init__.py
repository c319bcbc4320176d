"""Which index to trust on one data set."""

from cvicube.tools.calibration.calibrating import calibrate
from cvicube.tools.calibration.result import Calibration

__all__ = ["Calibration", "calibrate"]
