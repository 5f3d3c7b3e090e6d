"""Ask the config's proposer for replacements of one source's kernels."""

from tunesmith.authoring.proposing import propose_replacements
from tunesmith.snakemake_glue.steps import run_step

if __name__ == "__main__":
    run_step(propose_replacements)
