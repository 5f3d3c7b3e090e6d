"""Two waits of Snakemake's own, which would be half of a short run."""

import threading
from importlib import import_module


def import_ahead() -> None:
    """It imports pandas to record the first job's parameters, while the second job waits."""
    threading.Thread(target=import_module, args=["pandas"]).start()


def cancel_wake_ups() -> None:
    """Its rate limiter's last timer keeps the process alive for up to a second."""
    for thread in threading.enumerate():
        if isinstance(thread, threading.Timer):
            thread.cancel()
