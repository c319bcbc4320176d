"""Consensus clustering, with a k that may be one."""

from cvicube.tools.consensus.clustering import consensus
from cvicube.tools.consensus.result import Consensus

__all__ = ["Consensus", "consensus"]
