"""How many clusters? Sweep k (the slides' method II), or a parameter of an algorithm that takes no k (method I)."""

from cvicube.tools.choosing.by_k import choose_k
from cvicube.tools.choosing.by_parameter import StableRange, stable_range
from cvicube.tools.choosing.result import Choice

__all__ = ["Choice", "StableRange", "choose_k", "stable_range"]
