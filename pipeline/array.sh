#!/bin/bash
# Usage: ./array.sh SHARDS [FLAG...]
# Submits a job array in which each task saves its share of the fits to the shared store, and then
# a job that gathers them. That job also computes whatever a failed task left. Prints its id.
set -euo pipefail
shards=$1
shift

resources=(--parsable --cpus-per-task=1 --mem=2G --time=01:00:00)
run=$(printf '%q ' mdsflow run experiment.yaml "$@")
array=$(sbatch "${resources[@]}" --job-name=mdsflow-shard --array="1-$shards" \
  --wrap "exec $run --shard \$SLURM_ARRAY_TASK_ID/$shards")
sbatch "${resources[@]}" --job-name=mdsflow-gather --dependency="afterany:${array%%;*}" \
  --wrap "exec $run --export export"
