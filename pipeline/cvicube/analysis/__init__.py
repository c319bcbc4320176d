"""From a cube to answers: which indices find k, which pick well, and which track the error."""

import lazy_loader

# The names in `__init__.pyi` load on first use, as most tools need neither xarray nor Dask.
__getattr__, __dir__, __all__ = lazy_loader.attach_stub(__name__, __file__)
