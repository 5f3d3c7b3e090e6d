"""The libraries that stand between a program and OpenCL, for `record` and for `run`."""
