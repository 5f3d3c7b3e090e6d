"""Find the kernels in a source, and cut each out with just what it needs."""
