"""Give one source's kernels the replacements that the user has written."""

from tunesmith.authoring.steps import add_replacements
from tunesmith.snakemake_glue.steps import run_step

if __name__ == "__main__":
    run_step(add_replacements)
