#!/usr/bin/env bash
# Runs pqshake with these arguments on a Slurm cluster. Submit it from a folder that all nodes share.
#
#   sbatch --array=1-8 pqshake.sbatch run quantum-safe-web --full           # eight shards
#   sbatch --nodes=4 pqshake.sbatch load https://host/ --rate 20000         # four tasks share the rate
#
# Results go to pqshake-results/slurm-JOB, unless --out names a folder; `pqshake report` merges them.
# PQSHAKE names the command, if it is not on the PATH.
#
# A neighbour on the node would be part of every time.
#SBATCH --exclusive
#SBATCH --job-name=pqshake
#SBATCH --output=pqshake-%j.log
#SBATCH --open-mode=append
set -euo pipefail

# A shard that Slurm has put back in the queue goes on from where it was.
if [[ -n "${SLURM_ARRAY_JOB_ID:-}" && "${SLURM_RESTART_COUNT:-0}" -gt 0 ]]; then
    set -- "$@" --resume
fi
# Slurm would otherwise hold the client and the server of a handshake to one core.
exec srun --cpu-bind=none "${PQSHAKE:-pqshake}" "$@"
