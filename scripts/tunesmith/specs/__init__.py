"""What users say about a kernel, and what follows from it."""
