"""Running a study: hand out what is missing, and keep what comes back."""

import warnings
from collections.abc import Generator, Iterable, Iterator
from contextlib import AbstractContextManager, closing, contextmanager, nullcontext
from numbers import Real
from pathlib import Path
from typing import TYPE_CHECKING

from cvicube.core.component import as_list
from cvicube.core.provenance import imports_in
from cvicube.execution.evaluator import NOTES, Evaluator
from cvicube.execution.plan import Plan, cells
from cvicube.execution.pool import WorkersDying, timed
from cvicube.execution.progress import Progress, note
from cvicube.execution.retrying import GIVEN_UP, completed
from cvicube.store import Memory, Store, open_store
from cvicube.study import Block, Cursor, Results, Study

if TYPE_CHECKING:
    import xarray as xr
    from distributed import Client

MAX_CELLS_GIVEN_UP = 3  # in a row

Computed = Generator[tuple[Block, Results], None, None]


def run(
    study: Study | str,
    store: str | Path | None = None,
    client: "Client | None" = None,
    retry_failed: bool = False,
    *,
    recompute: str | Iterable[str] = (),
    time_limit: float | None = None,
) -> "xr.Dataset":
    """Compute a study and return its cube. A cell that fails is marked in `status`, and the others go on.

    Parameters
    ----------
    study : Study or str
        A study, a preset's name or a study file.
    store : str or Path, optional
        A Zarr store. Results are saved there as they come, only what it lacks is computed, and the cube is lazy.
    client : distributed.Client, optional
        A Dask cluster to run the cells on, instead of this process.
    retry_failed : bool, default False
        Whether to compute the store's failed values again.
    recompute : str or list of str, optional
        Models, algorithms or indices whose stored values are erased and computed again, as after a fix.
    time_limit : float, optional
        The seconds that one draw, fit or index may take before it fails. Cells then run in a child process, so a
        crash fails only its own value too.

    Returns
    -------
    xarray.Dataset
        Scores, statuses and errors by model, sigma2, realization, algorithm and index.

    Examples
    --------
    >>> cube = run(Study("model1", ["ward", "single"], "silhouette", realizations=3))
    >>> cube["error"].mean("realization").values.ravel().tolist()
    [0.0, 0.0]
    """
    check_time_limit(time_limit)
    study, names = study if isinstance(study, Study) else Study.load(str(study)), as_list(recompute)
    with nullcontext(Memory(study)) if store is None else open_store(store, study, retry_failed, names) as target:
        fill(target, nullcontext(client), time_limit)
        cube = target.cube()
    if failures := cube.attrs["failures"]:
        warnings.warn(f"some cells failed; attrs['failures'] has every message. The first: {failures[0]}", stacklevel=2)
    return cube


def check_time_limit(seconds: float | None) -> None:
    if seconds is not None and (isinstance(seconds, bool) or not isinstance(seconds, Real) or not 0 < seconds < 1e9):
        raise ValueError(f"time_limit = {seconds!r}: it must be a number of seconds, above 0 and below a billion")


def fill(
    target: Memory | Store, cluster: AbstractContextManager["Client | None"], time_limit: float | None = None
) -> int:
    """Compute the cells that `target` lacks and return their number. The cluster starts only if there are any."""
    for fault in target.damage if isinstance(target, Store) else []:
        note(f"The store was damaged: {fault}. Its cells are pending again.")
    plan, scored = Plan(missing := target.missing()), sum(cells(block) for block in missing if block.indices)
    if plan.remaining > scored:
        note(f"{plan.remaining - scored:,} finished cells lack their k or labels, and are clustered again for those.")
    if not plan.remaining:
        return 0
    evaluator, out_of_memory = Evaluator(target.study, imports_in(target.layout.study), time_limit), None
    planned = plan.remaining
    with cluster as client, closing(evaluator), Progress(planned, target.study.name, "cells") as progress:
        computed = _here(evaluator, plan) if client is None else _through(client, evaluator, plan, progress)
        with closing(computed):
            for block, results in computed:
                progress.total += plan.add(target.write(block, results))
                progress.advance(cells(block))
                if (out_of_memory := out_of_memory or results.out_of_memory) and isinstance(target, Memory):
                    break  # without a store, nothing more could be kept
    if outdated := progress.total - planned:
        note(f"{outdated:,} finished cells were clustered differently this time, so their old scores were replaced.")
    if out_of_memory:
        kept = " The other values are kept, and the same command continues." * isinstance(target, Store)
        raise OSError(f"there was not enough memory for {out_of_memory}.{kept}")
    return scored


def _here(evaluator: Evaluator, plan: Plan) -> Computed:
    while plan.remaining:
        block = plan.take(workers=1)
        (results, plan.has_crashed), seconds = timed(evaluator, plan.argument(block, is_retry=False))
        plan.record(block, seconds)
        yield block, results


def _through(client: "Client", evaluator: Evaluator, plan: Plan, progress: Progress) -> Computed:
    """A cell that loses its worker each time stays pending: that tells of the machine as much as of the cell."""
    given_up: list[Block] = []
    in_a_row = 0
    with _showing_notes(client), closing(completed(client, evaluator, plan, progress)) as outcomes:
        for block, outcome in outcomes:
            in_a_row = in_a_row + 1 if outcome is GIVEN_UP else 0
            if in_a_row >= MAX_CELLS_GIVEN_UP:
                raise WorkersDying("workers keep dying before they finish a cell; they may need more time or memory")
            if in_a_row:
                given_up.append(block)
                continue
            results, has_crashed = outcome
            plan.has_crashed |= has_crashed
            yield block, results
    if given_up:
        study, first = evaluator.study, given_up[0]
        cell = Cursor([first.realizations[0], first.algorithms[0], Cursor.NONE]).describe(study, first)
        raise WorkersDying(
            f"{len(given_up):,} of {study.cells:,} cells lost their worker each time, and are still pending; they may "
            f"need more time or memory. The first is {cell}"
        )


@contextmanager
def _showing_notes(client: "Client") -> Iterator[None]:
    client.subscribe_topic(NOTES, lambda event: note(event[1]))
    try:
        yield
    finally:
        if client.status == "running":
            client.unsubscribe_topic(NOTES)
