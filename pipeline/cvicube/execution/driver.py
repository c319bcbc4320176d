"""Running a study: hand out what is missing, and keep what comes back."""

import warnings
from collections import deque
from contextlib import AbstractContextManager, nullcontext, suppress
from functools import partial
from pathlib import Path
from typing import TYPE_CHECKING, NamedTuple

from cvicube.execution.plan import Plan, cells, cut
from cvicube.execution.pool import MAX_LOSSES, Pool, WorkersDying, timed
from cvicube.execution.progress import Progress, note
from cvicube.execution.quarantine import evaluate_apart, failure
from cvicube.store import Memory, Store, open_store
from cvicube.study import Block, Results, Study, evaluate

if TYPE_CHECKING:
    import xarray as xr
    from distributed import Client

MAX_CELLS_GIVEN_UP = 3


def run(
    study: Study | str, store: str | Path | None = None, client: "Client | None" = None, retry_failed: bool = False
) -> "xr.Dataset":
    """Compute a study, given as an object, a preset's name or a file, and return its cube.

    With `store`, results are saved there as they come, only what it lacks is computed, and the cube is lazy.
    With `client`, the cells run on that Dask cluster instead of in this process.
    A cell that fails is marked in `status`, and the others go on; `retry_failed` computes a store's failures again.
    """
    study = study if isinstance(study, Study) else Study.load(str(study))
    with nullcontext(Memory(study)) if store is None else open_store(store, study, retry_failed) as target:
        fill(target, nullcontext(client))
        cube = target.cube()
    if failures := cube.attrs["failures"]:
        warnings.warn(f"some cells failed; attrs['failures'] has every message. The first: {failures[0]}", stacklevel=2)
    return cube


def fill(target: Memory | Store, cluster: AbstractContextManager["Client | None"]) -> int:
    """Compute the cells that `target` lacks and return their number. The cluster starts only if there are any."""
    for fault in target.damage if isinstance(target, Store) else []:
        note(f"The store was damaged: {fault}. Its cells are pending again.")
    plan = Plan(target.missing())
    total = plan.remaining
    if total:
        with cluster as client, Progress(total, target.study.name, "cells") as progress:
            if client is None:
                _compute_here(plan, target, progress)
            else:
                _compute_through(client, plan, target, progress)
    return total


def _compute_here(plan: Plan, target: Memory | Store, progress: Progress) -> None:
    while plan.remaining:
        block = plan.take(workers=1)
        results, seconds = timed(partial(evaluate, target.study), block)
        target.write(block, results)
        plan.record(block, seconds)
        progress.advance(cells(block))


class _Attempt(NamedTuple):
    block: Block
    losses: int = 0
    """How many workers were lost while they held these cells."""


def _compute_through(client: "Client", plan: Plan, target: Memory | Store, progress: Progress) -> None:
    """Keep the workers fed.

    A block whose worker is lost runs again in a child process, which finds any cell that crashes. If that worker
    is lost too, the block may be too much for a job's time or memory, so it is halved, down to a cell that fails.
    """
    again: deque[_Attempt] = deque()
    suspects = given_up = 0
    with Pool(client, partial(_evaluate, target.study)) as pool:
        while progress.done < progress.total:
            # A block waiting behind a suspect would share the blame, so none waits while there are any.
            while (again or plan.remaining) and len(pool.running) < (1 if suspects else 2) * pool.workers:
                attempt = again.popleft() if again else _Attempt(plan.take(pool.workers))
                pool.submit(attempt, attempt)
            progress.advance(0)
            for (block, losses), results, seconds, lost in pool.outcomes():
                suspects -= losses > 1
                if not lost:
                    given_up = 0
                    if not losses:
                        plan.record(block, seconds)
                elif retries := _retries(block, losses + 1):
                    if not again and not losses:
                        note("A worker was lost. Its cells will run again.")
                    again += retries
                    suspects += sum(retry.losses > 1 for retry in retries)
                    continue
                elif (given_up := given_up + 1) < MAX_CELLS_GIVEN_UP:
                    results = failure(target.study, block, "lost its worker each time; it may need more time or memory")
                else:
                    raise WorkersDying(
                        "workers keep dying before they finish a cell; they may need more time or memory"
                    )
                target.write(block, results)
                progress.advance(cells(block))


def _retries(block: Block, losses: int) -> list[_Attempt]:
    if losses > 1 and cells(block) > 1:
        return [_Attempt(part, 2) for part in cut(block, cells(block) // 2)]
    return [_Attempt(block, losses)] if losses < MAX_LOSSES else []


def _evaluate(study: Study, attempt: _Attempt) -> Results:
    if not attempt.losses:
        with suppress(SystemExit):  # a cell that calls `exit` would close its worker for good
            return evaluate(study, attempt.block)
    return evaluate_apart(study, attempt.block)
