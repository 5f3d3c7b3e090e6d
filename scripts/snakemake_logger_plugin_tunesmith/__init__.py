"""Snakemake finds a logger plugin by its package's name. The default profile asks for this one."""

from tunesmith.snakemake_glue.terminal import LogHandler

__all__ = ["LogHandler"]
