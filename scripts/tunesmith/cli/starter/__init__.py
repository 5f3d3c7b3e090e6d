"""`tunesmith init`: write a first config, or a first spec. No file is ever overwritten."""

from tunesmith.cli.starter.command import main

__all__ = ["main"]
