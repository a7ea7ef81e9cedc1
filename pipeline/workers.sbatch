#!/bin/bash
# Usage: sbatch workers.sbatch [FLAG...]
# This job holds the Dask scheduler and the store. The `cluster` section starts the worker jobs.
#SBATCH --job-name=mdsflow
#SBATCH --cpus-per-task=1
#SBATCH --mem=2G
#SBATCH --time=01:00:00

exec mdsflow run cluster.yaml --export export "$@"
