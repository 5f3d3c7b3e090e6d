"""Tune one source's kernels on one device."""

from tunesmith.snakemake_glue.steps import run_step
from tunesmith.tuning.steps import tune_kernels

if __name__ == "__main__":
    run_step(tune_kernels)
