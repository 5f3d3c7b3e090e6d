"""Join the shards' results for one source on one device."""

from tunesmith.steps import run_step
from tunesmith.tune.gathering import gather_shards

if __name__ == "__main__":
    run_step(gather_shards)
