# Many small, short jobs, which fit into the gaps of a busy cluster. Try --jobs 50.
# `cvicube init --slurm` writes a profile that explains every common key.
cores: 4
memory: 8GB
walltime: "00:30:00"
# queue: short
# account: my-project
