"""Export the merged results for tuners that read T4."""

from tunesmith.exports.t4 import export_t4
from tunesmith.steps import run_step

if __name__ == "__main__":
    run_step(export_t4)
