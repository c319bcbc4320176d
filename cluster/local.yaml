# The SLURM of cluster/local-slurm, of one node or several. Workers use the driver's Python.
cores: 1
memory: 2GB
walltime: "00:30:00"
