"""The `--workers` option of commands that can spread their work over processes."""

from contextlib import AbstractContextManager, nullcontext
from typing import Annotated, Any

import typer

Workers = Annotated[
    int | None, typer.Option("--workers", min=1, help="Spread the work over this many processes.", show_default=False)
]


def optional_client(workers: int | None) -> AbstractContextManager[Any]:
    """Return a context that gives the client of a local cluster, or None if one process is to do the work."""
    if workers in (None, 1):
        return nullcontext()
    from cvicube.execution import local_cluster

    return local_cluster(workers)
