"""Write one corpus as a CLgen database."""

from tunesmith.formats.clgen import export_clgen
from tunesmith.snakemake_glue.steps import run_step

if __name__ == "__main__":
    run_step(export_clgen)
