"""How many cores this process may use."""

import os


def usable_cores() -> int:
    """A cluster's scheduler, a container or `taskset` may allow fewer than the machine has."""
    return len(os.sched_getaffinity(0))
