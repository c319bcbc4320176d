"""Getting work done: in this process, on this machine's cores, or on a SLURM cluster."""

import lazy_loader

# The names in `__init__.pyi` load on first use, as a parallel map needs neither studies nor stores.
__getattr__, __dir__, __all__ = lazy_loader.attach_stub(__name__, __file__)
