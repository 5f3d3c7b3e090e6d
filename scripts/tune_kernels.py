"""Tune one source's kernels on one device."""

from tunesmith.steps import run_step
from tunesmith.tune.job import tune_kernels

if __name__ == "__main__":
    run_step(tune_kernels)
