# The public names, one a line. Type checkers read this file, and `lazy_loader` imports each name on first use.
from .algorithms import algorithm as algorithm
from .analysis import kendall as kendall
from .core.status import Undefined as Undefined
from .execution import local_cluster as local_cluster
from .execution import run as run
from .execution import slurm_cluster as slurm_cluster
from .files import read_table as read_table
from .indices import external as external
from .indices import index as index
from .indices import internal as internal
from .indices import relative as relative
from .models import model as model
from .store import open_cube as open_cube
from .study import Study as Study
from .tools.advice import advise as advise
from .tools.calibration import calibrate as calibrate
from .tools.check import check as check
from .tools.choosing import choose_k as choose_k
from .tools.choosing import stable_range as stable_range
from .tools.consensus import consensus as consensus
from .tools.diagnosis import diagnose as diagnose
from .tools.score import score as score
from .tools.score import silhouette_widths as silhouette_widths
from .tools.scorer import scorer as scorer
from .tools.structure import hopkins as hopkins
from .tools.structure import null_test as null_test
from .tools.structure import power as power

__version__: str
