"""Measure the other devices' leaders on one device."""

from tunesmith.snakemake_glue.steps import run_step
from tunesmith.tuning.steps import measure_candidates

if __name__ == "__main__":
    run_step(measure_candidates)
