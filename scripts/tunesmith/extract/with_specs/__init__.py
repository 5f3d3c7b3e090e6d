"""Kernels that have a spec: find the specs, match each with its kernel, and read it so."""
