"""Tune one source's kernels on one device."""

from tunesmith.tune.server import start_server

if __name__ == "__main__":
    start_server()

    from tunesmith.steps import run_step
    from tunesmith.tune.job import tune_kernels

    run_step(tune_kernels)
