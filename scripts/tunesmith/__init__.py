"""From OpenCL sources to tuned C++ headers."""

__version__ = "0.1.0"
