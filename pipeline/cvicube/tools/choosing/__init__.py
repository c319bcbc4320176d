"""How many clusters? Sweep k, or a parameter of an algorithm that takes no k."""

from cvicube.tools.choosing.by_k import choose_k
from cvicube.tools.choosing.by_parameter import stable_range
from cvicube.tools.choosing.parameter_result import StableRange
from cvicube.tools.choosing.result import Choice

__all__ = ["Choice", "StableRange", "choose_k", "stable_range"]
