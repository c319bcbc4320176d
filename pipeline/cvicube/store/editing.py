"""Merging stores, and dropping entries from one. Each builds a whole new store and then renames it into place."""

import shutil
from collections.abc import Iterable, Sequence
from dataclasses import replace
from functools import reduce
from itertools import combinations
from operator import or_
from pathlib import Path
from typing import Any

import numpy as np

from cvicube.core.component import as_list
from cvicube.core.status import Status
from cvicube.store.blocks import compact, indexer
from cvicube.store.creation import commit, drafted
from cvicube.store.layout import Layout
from cvicube.store.lock import beside
from cvicube.store.messages import Messages
from cvicube.store.pending import described, is_taken
from cvicube.store.reading import Reader, locate
from cvicube.store.writing import explaining_write_errors, has_failures, holding, is_blank, is_other_partition
from cvicube.study import AXES
from cvicube.study.blocks import TIMES, VARIABLES


def merge(stores: Sequence[str | Path], output: str | Path) -> None:
    """Write a new store that holds every value of several others.

    Parameters
    ----------
    stores : list of str or Path
        Stores with one seed, in which a name means the same thing. Where two hold a value, the earlier one's is kept.
        Combinations that none holds are pending, and running the joint study computes only those.
    output : str or Path
        Where the new store goes. It appears whole or not at all.

    Examples
    --------
    >>> import cvicube
    >>> for name in ("ward", "single"):
    ...     _ = cvicube.run(cvicube.Study("model1", name, "rand", realizations=2), store=f"{name}.zarr")
    >>> merge(["ward.zarr", "single.zarr"], "both.zarr")
    >>> cvicube.open_cube("both.zarr")["algorithm"].values.tolist()
    ['ward', 'single']
    """
    readers, path = [Reader(store) for store in as_list(stores)], locate(output)
    if len(readers) < 2:
        raise ValueError("a merge needs at least two stores")
    for first, second in combinations(readers, 2):
        _check_compatible(first, second)
    if is_taken(path):
        raise ValueError(f"{path} exists already; a merge writes a new store, so give another name")
    layout = reduce(Layout.joined, [reader.layout for reader in readers])
    layout = replace(layout, study=layout.study | {"name": readers[0].layout.study["name"]})
    with explaining_write_errors(path), holding(path):
        _assembled(path, layout, reduce(or_, [reader.messages for reader in readers]), readers).rename(path.resolve())


def drop(store: str | Path, names: str | Iterable[str]) -> list[str]:
    """Remove models, algorithms or indices from a store, with their values.

    Parameters
    ----------
    store : str or Path
        The store to change. It is copied, so it needs its own size in free space for a while.
    names : str or list of str
        What to remove. The name before a sweep stands for all of it, and * for any text.

    Returns
    -------
    list of str
        The names that were removed.

    Examples
    --------
    >>> import cvicube
    >>> _ = cvicube.run(cvicube.Study("model1", {"use": "ward", "k": [2, 3]}, "rand", realizations=2), store="k.zarr")
    >>> drop("k.zarr", "ward[k=3]")
    ['ward[k=3]']
    """
    path, names = locate(store), as_list(names)
    Reader(path).layout.find(names)  # refuse before leaving even a lock file
    with explaining_write_errors(path), holding(path) as check_lock:
        reader = Reader(path)
        layout = reader.layout.without(dropped := reader.layout.find(names))
        for axis in [axis for axis in AXES if not layout.study[axis]]:
            raise ValueError(f"{path} would have no {axis} left; to be rid of it all, delete the folder")
        draft = _assembled(place := path.resolve(), layout, reader.messages.without(dropped), [reader])
        # Whatever else was put in the folder stays there.
        own = {"zarr.json", "failures", *VARIABLES, *reader.layout.coords()}
        shutil.copytree(place, draft, True, lambda folder, _: own if Path(folder) == place else (), dirs_exist_ok=True)
        check_lock()
        old = place.rename(beside(place, "old"))  # from here on, whoever opens the store finishes the job
        locate(place)
        shutil.rmtree(old)
    return sorted(name for _, name in dropped)


def _check_compatible(first: Reader, second: Reader) -> None:
    both, seeds = f"cannot merge {first.path} and {second.path}", [one.layout.study["seed"] for one in (first, second)]
    if seeds[0] != seeds[1]:
        raise ValueError(f"{both}: they were run with the seeds {seeds[0]} and {seeds[1]}")
    if changes := first.layout.changes(second.layout):
        raise ValueError(f"{both}: {described(changes)} from one to the other; drop it from one, or recompute it there")
    ours, theirs = (one.layout.labels["models"] for one in (first, second))
    if any(ours[name] != theirs[name] for name in ours.keys() & theirs.keys()):
        raise ValueError(f"{both}: one is of format 1 and has a plug-in as a model; run its study on it once first")


def _assembled(path: Path, layout: Layout, messages: Messages, sources: list[Reader]) -> Path:
    draft = drafted(path, layout, messages)
    try:
        for source in sources:
            _copy(source, draft, layout)
        if not has_failures(Reader(draft)):
            commit(draft, layout, replace(messages, failures={}))
    except BaseException:
        shutil.rmtree(draft, ignore_errors=True)
        raise
    return draft


def _copy(source: Reader, target: Path, layout: Layout) -> None:
    """Copy, a tile at a time, the values that the target has a place for and lacks."""
    import zarr

    root: Any = zarr.open_group(target, mode="r+")
    held = source.layout.study
    shared = source.layout.without({(axis, name) for axis in AXES for name in held[axis].keys() - layout.study[axis]})
    taken, placed = source.layout.positions_of(shared), layout.positions_of(shared)
    models, levels = (dict(zip(taken[dim], placed[dim], strict=True)) for dim in ("model", "sigma2"))
    for tile in source.chunk_files():
        if tile[0] not in models:
            continue
        where = {dim: indexer(compact(placed[dim])) for dim in ("algorithm", "index")}
        where |= {"model": models[tile[0]], "sigma2": levels[tile[1]], "realization": source.rows(tile)}  # type: ignore[dict-item]
        variables = source.verified(tile)
        stored_error = root["error"].oindex[tuple(where[dim] for dim in VARIABLES["error"].dims)]
        agrees = ~is_other_partition(stored_error, variables["error"].take(taken["algorithm"], 1))
        for name, values in variables.items():
            dims, _, blank = VARIABLES[name]
            for axis, dim in enumerate(dims[2:]):
                values = values.take(taken[dim], axis) if dim in taken else values
            if name in TIMES and is_blank(values, blank).all():
                continue
            cells = tuple(where.get(dim, slice(values.shape[-1])) for dim in dims)
            there = root[name].oindex[cells]
            lacking = is_blank(there, blank)
            if name == "status":  # a value is better than none, and a reason is better than a failure
                lacking |= (values == Status.OK.value) | ((there == Status.FAILED.value) & (values > 0))
            if "algorithm" in dims:  # a cell's scores and its error must be of one partition
                lacking &= agrees.reshape(agrees.shape + (1,) * (values.ndim - 2))
            root[name].oindex[cells] = np.where(lacking, values, there)
