"""Read and keep the recordings of unmodified programs."""
