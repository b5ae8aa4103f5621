#!/usr/bin/env bash
# Eight jobs that start whenever there is room. Add your site's --gpus, --partition and --time.
#   sbatch shards.sbatch deconvolve input=stacks/ psf=psf.tif output=sharp/
#SBATCH --array=0-7
#SBATCH --cpus-per-task=8
#SBATCH --mem=32G
#SBATCH --requeue

# Not $SLURM_ARRAY_TASK_COUNT, so that `sbatch --array=5` does shard 5 of 8 again.
shards=${SHARDS:-8}
exec clsched-run "$@" --shard "$SLURM_ARRAY_TASK_ID/$shards" --resume \
  --report "run-$SLURM_ARRAY_JOB_ID-$SLURM_ARRAY_TASK_ID.html"
