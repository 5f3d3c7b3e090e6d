"""See `tuning.steps`."""

from tunesmith.tuning.job import screen_kernels

__all__ = ["screen_kernels"]
