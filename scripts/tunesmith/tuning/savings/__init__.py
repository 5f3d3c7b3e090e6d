"""Measure which savings on the host pay on a device: builds, buffers and transfers."""
