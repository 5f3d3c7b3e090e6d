"""Moved to with_specs/."""

from tunesmith.extract.with_specs.files import SpecFile, found_specs, listed_specs

__all__ = ["SpecFile", "found_specs", "listed_specs"]
