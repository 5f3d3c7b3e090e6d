"""Merge all results and choose the defaults."""

from tunesmith.defaults.picking import pick_defaults
from tunesmith.snakemake_glue.steps import run_step

if __name__ == "__main__":
    run_step(pick_defaults)
