"""Screen a source's guessed launches on a CPU device."""

from tunesmith.steps import run_step
from tunesmith.tune.screening.step import screen_kernels

if __name__ == "__main__":
    run_step(screen_kernels)
