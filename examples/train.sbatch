#!/usr/bin/env bash
# Trains a model with one worker for each task of a Slurm allocation.
# Usage: sbatch [SBATCH_OPTION...] examples/train.sbatch DATA MODEL [FIRSTK_OPTION...]
# firstk must be in PATH, in a folder that every node sees. Only the first node reads DATA.

#SBATCH --job-name=firstk
#SBATCH --ntasks=8
#SBATCH --cpus-per-task=1
#SBATCH --time=01:00:00
# Without this, the failure of any node ends the whole allocation.
#SBATCH --no-kill

# The master runs here, takes a free port, and makes a secret that srun hands to the workers.
exec firstk train "${1:?name the data}" -o "${2:?name the model}" \
  --launch slurm --listen 0.0.0.0:0 "${@:3}"
