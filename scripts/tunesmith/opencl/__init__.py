"""Drivers and devices. No other package imports PyOpenCL."""
