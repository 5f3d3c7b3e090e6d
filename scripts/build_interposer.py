"""Compile the library that `tunesmith run` puts under a program."""

from tunesmith.interposer.building import build_interposer
from tunesmith.snakemake_glue.steps import run_step

if __name__ == "__main__":
    run_step(build_interposer)
