"""Kernels release the GIL, so plain threads spread them over the cores."""

import os
import threading
from collections.abc import Callable, Iterable
from concurrent.futures import ThreadPoolExecutor
from typing import TypeVar

import numba

Item = TypeVar("Item")
Result = TypeVar("Result")

_PREFIX = "cvicube-kernel"


def threads() -> int:
    """Return how many cores to use: all, unless OMP_NUM_THREADS or NUMBA_NUM_THREADS says fewer, as on a worker."""
    if threading.current_thread().name.startswith(_PREFIX):
        return 1
    cores = vars(numba.config)["NUMBA_NUM_THREADS"]
    limit = os.environ.get("OMP_NUM_THREADS", "")
    return max(1, min(cores, int(limit))) if limit.isdigit() else cores


def in_parallel(function: Callable[[Item], Result], items: Iterable[Item], worthwhile: bool = True) -> list[Result]:
    """Map in order over threads. Starting them takes about 0.1 ms, so the caller says whether it is worthwhile."""
    if not worthwhile or threads() == 1:
        return [function(item) for item in items]
    with ThreadPoolExecutor(threads(), _PREFIX) as pool:
        return list(pool.map(function, items))
