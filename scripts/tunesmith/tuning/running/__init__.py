"""Code that calls OpenCL. It runs only in worker processes, which may crash."""
