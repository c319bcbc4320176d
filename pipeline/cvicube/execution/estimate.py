"""What a run would cost, and what would go wrong, found without writing anything."""

import math
import os
from collections import Counter
from collections.abc import Hashable, Iterable
from contextlib import closing, suppress
from dataclasses import replace
from pathlib import Path
from time import monotonic
from typing import Any, NamedTuple

import numpy as np

from cvicube.core.plugins import is_reference
from cvicube.execution.isolation import Crash, Deadline, isolated
from cvicube.execution.plan import cells, kind
from cvicube.execution.pool import timed
from cvicube.execution.quarantine import Quarantine
from cvicube.store import Reader, Survey
from cvicube.store.blocks import whole_study
from cvicube.store.creation import chunk_shape, count_files
from cvicube.store.layout import Layout
from cvicube.store.lock import holder
from cvicube.store.messages import Messages
from cvicube.store.pending import is_taken
from cvicube.store.reading import locate
from cvicube.study import AXES, Block, Study
from cvicube.study.entries import indices_of, split_name
from cvicube.study.file import read_study_file

SAMPLING_SECONDS = 10
PATIENCE_SECONDS = 20  # for one step, where the run itself would have no limit


class Estimate(NamedTuple):
    cells: int
    """Those that the store lacks."""
    cpu_seconds: float
    store_bytes: int
    store_files: int
    damage: list[str]
    failures: dict[str, list[Any]]
    """Those seen while sampling."""
    slow: list[str]
    """The steps that were not waited for."""


def estimate(
    study: Study,
    store: str | Path | None = None,
    retry_failed: bool = False,
    recompute: Iterable[str] = (),
    time_limit: float | None = None,
) -> Estimate:
    """Refuse what a run would refuse. Then time a realization of each kind of missing block, and scale up."""
    path = None if store is None else locate(store)
    if path and is_taken(path):
        survey = Survey(Reader(path), study, retry_failed, recompute)
        layout, chunks = survey.layout, survey.reader.arrays["status"].chunks
        missing, damage = survey.missing(), list(survey.damage.values())
    else:
        (layout := Layout.of(study)).find(recompute)
        missing, damage, chunks = whole_study(study), [], chunk_shape(layout.shape)
    if path:
        _check_writable(path)
    with closing(Quarantine(study, time_limit or PATIENCE_SECONDS)) as quarantine:
        seconds, messages, points = _sample(quarantine, missing)
    # Without a time limit the run would wait for these, so they are no failures.
    slow = [] if time_limit else [(axis, getattr(study, axis)[i].name) for axis, i in sorted(quarantine.overdue)]
    layout = replace(layout, points=max(layout.points, points))
    return Estimate(
        sum(cells(block) for block in missing if block.indices),
        seconds,
        math.prod(layout.shape[:4])
        * (8 * layout.shape[4] + 8 + (layout.points if "labels" in layout.variables else 0)),
        count_files(layout, chunks),
        damage,
        messages.without(slow).failures,
        sorted({f"{AXES[axis]} {split_name(name)[0]} took over {PATIENCE_SECONDS} s" for axis, name in slow}),
    )


def rehearse(study_file: Path, time_limit: float | None = None) -> None:
    """Refuse a plug-in index that would crash or hang this process while its direction is found by trial.

    It forks, so it is for a process that has computed nothing yet.
    """
    entries = []
    with suppress(OSError, ValueError):  # loading the study says what is wrong with the file
        entries = read_study_file(study_file)["indices"]
    deadline = Deadline(PATIENCE_SECONDS + (time_limit or 2 * PATIENCE_SECONDS))

    def load(entry: dict[str, Any]) -> None:
        deadline.install()
        with suppress(ValueError):
            indices_of(**entry)

    for entry in [entry if isinstance(entry, dict) else {"use": entry} for entry in entries]:
        if is_reference(entry.get("use")) and "greater_is_better" not in entry:
            try:
                isolated(deadline, load, entry)
            except (Crash, TimeoutError) as problem:
                raise ValueError(
                    f"index {entry['use']} was tried on small data to find its direction, and {problem}; "
                    "mend it, or give its entry greater_is_better = true or false"
                ) from None


def _check_writable(path: Path) -> None:
    if other := holder(path):
        raise ValueError(f"{path} is locked: {other} is writing it")
    folder = next(parent for parent in path.resolve().parents if parent.exists())
    if not folder.is_dir() or not os.access(folder, os.W_OK):
        raise OSError(f"cannot write {path}: {folder} is not a folder that you can write to")


def _sample(quarantine: Quarantine, missing: list[Block]) -> tuple[float, Messages, int]:
    """Return the CPU seconds for all these blocks, the failures that were met, and the most labels in a partition."""
    counts, samples = Counter[Hashable](), {}
    for block in missing:
        counts[kind(block)] += cells(block)
        samples[kind(block)] = block._replace(realizations=block.realizations[-1:])
    kinds = list(counts)
    seconds, timed_cells, deadline, messages, points = 0.0, 0, math.inf, Messages(), 0
    for position in np.random.default_rng(0).permutation(len(kinds)):  # a design is in order of cost
        block = samples[kinds[position]]
        results, taken = timed(quarantine.evaluate, block)
        if results.out_of_memory:
            raise OSError(f"there is not enough memory here for {results.out_of_memory}")
        if not quarantine.suspects and (not timed_cells or taken < 1):  # the first try may have loaded kernels
            taken = min(taken, timed(quarantine.evaluate, block)[1])
        seconds += counts[kinds[position]] * taken / cells(block)
        timed_cells += counts[kinds[position]]
        messages |= Messages.of(quarantine.study, block, results)
        points = max(points, results.arrays["labels"].shape[-1] if "labels" in results.arrays else 0)
        if monotonic() > (deadline := min(deadline, monotonic() + SAMPLING_SECONDS)):
            break
    return seconds * counts.total() / max(timed_cells, 1), messages, points
