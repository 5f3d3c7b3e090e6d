"""Write each winning rewrite as a kernel and as a diff."""

from tunesmith.rewrites.showing import write_rewrites
from tunesmith.snakemake_glue.steps import run_step

if __name__ == "__main__":
    run_step(write_rewrites)
