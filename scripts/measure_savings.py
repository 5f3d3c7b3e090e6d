"""Measure which savings on the host pay on one device."""

from tunesmith.snakemake_glue.steps import run_step
from tunesmith.tuning.savings.step import measure_savings

if __name__ == "__main__":
    run_step(measure_savings)
