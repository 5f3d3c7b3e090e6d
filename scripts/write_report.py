"""Write the report."""

from tunesmith.report.writing import write_report
from tunesmith.snakemake_glue.steps import run_step

if __name__ == "__main__":
    run_step(write_report)
