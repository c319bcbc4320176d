"""Cluster validation: score a clustering, choose k, and learn by simulation which validity index to trust."""

import lazy_loader

__version__ = "0.2.0"

# The names in `__init__.pyi` load on first use, so that a command pays only for the libraries it needs.
__getattr__, __dir__, __all__ = lazy_loader.attach_stub(__name__, __file__)
