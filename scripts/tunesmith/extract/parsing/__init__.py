"""Parse one text, and cut out each of its kernels."""
