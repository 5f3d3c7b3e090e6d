"""Embed the sources' `.cl` files in clDNN's form."""

from tunesmith.formats.cldnn import export_cldnn
from tunesmith.snakemake_glue.steps import run_step

if __name__ == "__main__":
    run_step(export_cldnn)
