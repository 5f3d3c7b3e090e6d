"""The contents of `python/<namespace>.py`: the library's own lookup, and the kernels' tables."""

import json
from collections.abc import Mapping
from functools import cache

from tunesmith.headers.bundling import bundle
from tunesmith.headers.entries import BuildRecipe, KernelEntries, LookupPlan
from tunesmith.headers.groups import ShortlistGroup

_SHORT_FIELDS = ("code", "version", "plan", "sizes", "recipes", "conditions", "refusals")


@cache
def module_code() -> str:
    """The same in every project."""
    tables = (f"{each.__module__}.{each.__name__}" for each in (LookupPlan, BuildRecipe))
    return bundle("tunesmith.headers.python.library.KernelLibrary", *tables)


def table_of(kernel: KernelEntries, groups: Mapping[ShortlistGroup, int]) -> str:
    """As `KernelLibrary` takes it. Nothing of it is evaluated until the kernel is used."""
    fields = {name: getattr(kernel, name) for name in _SHORT_FIELDS}
    shortlists = [(groups[group], own) for group, own in kernel.shortlists.items()]
    bulk = json.dumps([kernel.rows, shortlists], separators=(",", ":"))
    return f"{kernel.key!a}: (\n        lambda: {fields!a},\n        {bulk!a},\n    )"
