"""Write the C++ headers and their CMake package."""

from tunesmith.headers.writing import write_headers
from tunesmith.snakemake_glue.steps import run_step

if __name__ == "__main__":
    run_step(write_headers)
