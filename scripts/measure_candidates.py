"""Measure the other devices' leaders on one device."""

from tunesmith.tune.server import start_server

if __name__ == "__main__":
    start_server()

    from tunesmith.steps import run_step
    from tunesmith.tune.exchange import measure_candidates

    run_step(measure_candidates)
