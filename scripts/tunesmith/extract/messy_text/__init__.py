"""Recover kernels from text that is not all C."""
