"""Tune one source's kernels on one device."""

from tunesmith.workers.fork_server import start_server

if __name__ == "__main__":
    start_server()

    from tunesmith.snakemake_glue.steps import run_step
    from tunesmith.tuning.job import tune_kernels

    run_step(tune_kernels)
