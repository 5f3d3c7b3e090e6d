"""Export the merged results for the Arm Compute Library."""

from tunesmith.exports.acl import export_acl
from tunesmith.steps import run_step

if __name__ == "__main__":
    run_step(export_acl)
