"""Merge the extracted kernels of a source into one database."""
