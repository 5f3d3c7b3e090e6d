"""Moved to documents.py."""

from tunesmith.extract.sources.documents import read_file

__all__ = ["read_file"]
