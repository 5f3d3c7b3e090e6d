"""Moved to readings.py."""

from tunesmith.extract.readings import DocumentSet as Family
from tunesmith.extract.readings import Reading as Task
from tunesmith.extract.readings import run

__all__ = ["Family", "Task", "run"]
