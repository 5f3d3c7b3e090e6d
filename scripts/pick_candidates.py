"""Choose what every device measures in round two."""

from tunesmith.defaults.candidates import pick_candidates
from tunesmith.snakemake_glue.steps import run_step

if __name__ == "__main__":
    run_step(pick_candidates)
