"""Where a study's results are kept: in memory, or in a Zarr store that can be continued and extended."""

from cvicube.store.editing import drop, merge
from cvicube.store.memory import Memory
from cvicube.store.pending import Survey
from cvicube.store.reading import Reader, open_cube, read_failures
from cvicube.store.summary import Summary, summarize
from cvicube.store.writing import Store, open_store

__all__ = [
    "Memory",
    "Reader",
    "Store",
    "Summary",
    "Survey",
    "drop",
    "merge",
    "open_cube",
    "open_store",
    "read_failures",
    "summarize",
]
