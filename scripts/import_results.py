"""Read results that were measured elsewhere."""

from tunesmith.imports.importing import import_results
from tunesmith.snakemake_glue.steps import run_step

if __name__ == "__main__":
    run_step(import_results)
