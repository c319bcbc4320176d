from .clusters import attach as attach
from .clusters import local_cluster as local_cluster
from .driver import fill as fill
from .driver import run as run
from .slurm import slurm_cluster as slurm_cluster
from .spreading import spread as spread
