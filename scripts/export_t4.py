"""Export the merged results for tuners that read T4."""

from tunesmith.formats.t4.export import export_t4
from tunesmith.snakemake_glue.steps import run_step

if __name__ == "__main__":
    run_step(export_t4)
