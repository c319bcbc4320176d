# The one-node SLURM of cluster/local-slurm. Workers use the driver's Python.
cores: 1
memory: 2GB
walltime: "00:30:00"
interface: lo # everything stays on loopback
