"""Extract every kernel of one source."""

from tunesmith.extract.step import extract_kernels
from tunesmith.snakemake_glue.steps import run_step

if __name__ == "__main__":
    run_step(extract_kernels)
