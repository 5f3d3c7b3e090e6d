"""Export the merged results for CLBlast."""

from tunesmith.exports.clblast import export_clblast
from tunesmith.steps import run_step

if __name__ == "__main__":
    run_step(export_clblast)
