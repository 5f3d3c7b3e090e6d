"""Export the merged results for the Arm Compute Library."""

from tunesmith.formats.acl.export import export_acl
from tunesmith.snakemake_glue.steps import run_step

if __name__ == "__main__":
    run_step(export_acl)
