# One job to a node, for clusters that allocate whole nodes. Set cores and memory to a node's: sinfo -o "%P %c %m"
cores: 64
memory: 120GB
walltime: "04:00:00"
job_extra_directives:
  - --exclusive
# queue: compute
# account: my-project
# interface: ib0 # the fast network, if the driver's machine has it too
