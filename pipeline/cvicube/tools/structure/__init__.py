"""Is there any structure? Monte Carlo tests against hypotheses of randomness."""

from cvicube.tools.structure.result import NullTest
from cvicube.tools.structure.sensitivity import power
from cvicube.tools.structure.testing import hopkins, null_test

__all__ = ["NullTest", "hopkins", "null_test", "power"]
