#!/usr/bin/env bash
# Runs the driver itself as a job, so that a study outlives your login. The arguments are those of `cvicube run`:
#
#   sbatch cluster/driver.sbatch study.toml -o results.zarr --slurm slurm.yaml --jobs 20
#
# Submit it from a shell where `cvicube` is on the PATH. Two minutes before its walltime, the job stops the driver and
# queues itself again; the study then continues from the store.
#SBATCH --job-name=cvicube-driver
#SBATCH --cpus-per-task=2
#SBATCH --mem=4G
#SBATCH --time=1-00:00:00
#SBATCH --signal=B:USR1@120
#SBATCH --requeue
#SBATCH --output=cvicube-driver-%j.log
#SBATCH --open-mode=append

cvicube run "$@" &
driver=$!
trap 'kill "$driver"; wait "$driver"; scontrol requeue "$SLURM_JOB_ID"' USR1
trap 'kill "$driver"; wait "$driver"' TERM
wait "$driver"
