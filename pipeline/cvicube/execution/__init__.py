"""Getting work done: in this process, on this machine's cores, or on a SLURM cluster."""

from cvicube.execution.clusters import attach, local_cluster
from cvicube.execution.driver import fill, run
from cvicube.execution.slurm import slurm_cluster
from cvicube.execution.spreading import spread

__all__ = ["attach", "fill", "local_cluster", "run", "slurm_cluster", "spread"]
