#!/usr/bin/env bash
# One job on several nodes, with a rank on each. Add your site's --gpus-per-node, --partition and --time.
#   sbatch ranks.sbatch deconvolve input=stacks/ psf=psf.tif output=sharp/
#SBATCH --nodes=4
#SBATCH --ntasks-per-node=1
#SBATCH --exclusive
#SBATCH --mem=0
#SBATCH --requeue

exec srun --mpi=pmix --whole --kill-on-bad-exit clsched-run "$@" --resume --report "run-$SLURM_JOB_ID.html"
