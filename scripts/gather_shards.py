"""Join the shards' results for one source on one device."""

from tunesmith.snakemake_glue.steps import run_step
from tunesmith.tuning.gathering import gather_shards

if __name__ == "__main__":
    run_step(gather_shards)
