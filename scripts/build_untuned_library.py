"""Compile the library of `tunesmith run` without any tuned kernel."""

from tunesmith.interposer.building import build_untuned_library
from tunesmith.snakemake_glue.steps import run_step

if __name__ == "__main__":
    run_step(build_untuned_library)
