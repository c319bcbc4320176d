# A SLURM profile for:  cvicube run STUDY -o results.zarr --slurm THIS_FILE --jobs 10
# It describes one job, in dask-jobqueue's keys. Add --dry-run to see the job script.

cores: 8 # each becomes a worker process with one thread
memory: 16GB # for the whole job; at least 500MB for each core
walltime: "01:00:00" # jobs that end are replaced, and short ones start sooner

# queue: normal # the partition; `sinfo` lists them
# account: my-project

# The network between the driver and the nodes; `ip address` lists them.
# Without it, the scheduler listens on this machine's end of the route to the nodes.
# interface: ib0

# Workers use the driver's Python, which the nodes must be able to see. Otherwise, say how to get one:
# python: /shared/envs/cvicube/bin/python
# job_script_prologue:
#   - module load python/3.11

# job_extra_directives:
#   - --qos=long

# log_directory: cvicube-logs # the nodes must be able to write here
# shared_temp_directory: ~/.cache/cvicube # for the run's TLS key, which the nodes read; by default, beside the logs
# local_directory: $TMPDIR # Dask's scratch space on the node
