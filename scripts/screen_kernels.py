"""Screen a source's guessed launches on a CPU device."""

from tunesmith.snakemake_glue.steps import run_step
from tunesmith.tuning.steps import screen_kernels

if __name__ == "__main__":
    run_step(screen_kernels)
