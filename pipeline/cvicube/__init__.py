"""Cluster validation: score a clustering, choose k, and learn by simulation which validity index to trust."""

from importlib import import_module
from typing import Any

# Loaded on first use, so that a command pays only for the libraries it needs.
_HOMES = {
    "Study": "study",
    "algorithm": "algorithms",
    "model": "models",
    "index": "indices",
    "internal": "indices",
    "external": "indices",
    "relative": "indices",
    "Undefined": "core.status",
    "run": "execution",
    "local_cluster": "execution",
    "slurm_cluster": "execution",
    "open_cube": "store",
    "kendall": "analysis",
    "read_table": "files",
    "score": "tools.score",
    "silhouette_widths": "tools.score",
    "scorer": "tools.score",
    "check": "tools.check",
    "null_test": "tools.structure",
    "hopkins": "tools.structure",
    "power": "tools.structure",
    "choose_k": "tools.choosing",
    "stable_range": "tools.choosing",
    "advise": "tools.advice",
    "calibrate": "tools.calibration",
}
__all__ = list(_HOMES)


def __getattr__(name: str) -> Any:
    if name not in _HOMES:
        raise AttributeError(f"module 'cvicube' has no attribute {name!r}")
    return getattr(import_module(f"cvicube.{_HOMES[name]}"), name)


def __dir__() -> list[str]:
    return __all__
