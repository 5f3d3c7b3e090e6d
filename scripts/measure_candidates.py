"""Measure the other devices' leaders on one device."""

from tunesmith.workers.fork_server import start_server

if __name__ == "__main__":
    start_server()

    from tunesmith.snakemake_glue.steps import run_step
    from tunesmith.tuning.exchange import measure_candidates

    run_step(measure_candidates)
