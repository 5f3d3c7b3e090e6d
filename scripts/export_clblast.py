"""Export the merged results for CLBlast."""

from tunesmith.formats.clblast.export import export_clblast
from tunesmith.snakemake_glue.steps import run_step

if __name__ == "__main__":
    run_step(export_clblast)
