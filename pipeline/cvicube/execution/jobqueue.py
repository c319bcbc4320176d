"""dask-jobqueue, imported without its handler for Ctrl-C, which exits as if all were well and ends a notebook."""

import signal

_on_ctrl_c = signal.getsignal(signal.SIGINT)
from dask_jobqueue.slurm import SLURMCluster, SLURMJob  # noqa: E402

if signal.getsignal(signal.SIGINT) is not _on_ctrl_c:
    signal.signal(signal.SIGINT, _on_ctrl_c)

__all__ = ["SLURMCluster", "SLURMJob"]
