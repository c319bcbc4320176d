"""Computing a block in a child process, where a cell that crashes takes nothing else with it."""

import os
import pickle
import signal
import subprocess
import sys
import time
from collections.abc import Iterator
from tempfile import TemporaryFile

import cloudpickle

from cvicube.core.status import Status
from cvicube.study import Block, Results, Study, evaluate


def evaluate_apart(study: Study, block: Block) -> Results:
    """Compute a block by realizations. One that crashes is tried again by cells, and a cell that crashes fails."""
    results = Results.blank(block)
    rows = [block._replace(realizations=[realization]) for realization in block.realizations]
    for row, (whole, outcome) in enumerate(zip(rows, _outcomes(study, rows), strict=True)):
        if isinstance(outcome, Results):
            _paste(results, row, slice(None), outcome)
            continue
        cells = [whole._replace(algorithms=[algorithm]) for algorithm in block.algorithms]
        for column, (cell, outcome) in enumerate(zip(cells, _outcomes(study, cells), strict=True)):
            found = outcome if isinstance(outcome, Results) else failure(study, cell, f"killed its worker ({outcome})")
            _paste(results, row, slice(column, column + 1), found)
    return results


def failure(study: Study, cell: Block, cause: str) -> Results:
    """Return the results of a single cell that could not report its own failure."""
    results = Results.blank(cell, Status.FAILED)
    message = f"a cell of algorithm {study.algorithms[cell.algorithms[0]].name} {cause}"
    results.failures[message] = cell.realizations[0], cell.algorithms[0]
    return results


def _paste(results: Results, row: int, columns: slice, part: Results) -> None:
    for name in ("score", "status", "error"):
        getattr(results, name)[row, columns] = getattr(part, name)[0]
    results.failures = part.failures | results.failures


def _outcomes(study: Study, blocks: list[Block]) -> Iterator[Results | str]:
    """Yield each block's results or, if its process died, the cause. A new process takes over from there."""
    while blocks:
        with TemporaryFile() as answers:
            child = subprocess.run(
                [sys.executable, "-P", "-c", f"from {__name__} import _serve; _serve()"],
                input=cloudpickle.dumps((study, blocks)),
                stdout=answers,
                env=os.environ | {"PYTHONPATH": os.pathsep.join(sys.path)},
            )
            if child.returncode == -signal.SIGTERM:
                time.sleep(5)  # if the whole job is being ended, let this worker go before it blames a cell
            end, _ = answers.tell(), answers.seek(0)
            if not end:
                raise OSError(f"a worker could not start a process to isolate a crash ({_cause(child.returncode)})")
            pickle.load(answers)
            while answers.tell() < end:
                yield pickle.load(answers)
                blocks = blocks[1:]
        if blocks:
            yield _cause(child.returncode)
            blocks = blocks[1:]


def _cause(code: int) -> str:
    if code == -signal.SIGKILL:
        return "killed, as when memory runs out"
    return f"exit code {code}" if code >= 0 else signal.strsignal(-code) or f"signal {-code}"


def _serve() -> None:
    answers = os.fdopen(os.dup(sys.stdout.fileno()), "wb", buffering=0)
    os.dup2(sys.stderr.fileno(), sys.stdout.fileno())  # what a cell prints must not mix with the answers
    study, blocks = pickle.load(sys.stdin.buffer)
    answers.write(pickle.dumps("ready"))
    for block in blocks:
        answers.write(pickle.dumps(evaluate(study, block)))
