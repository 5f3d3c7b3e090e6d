"""The limits of a device that a constraint may name."""

import re

from tunesmith.devices.identity import Limits
from tunesmith.expressions import Expression

DEVICE_LIMITS = (
    "device.work_group_size",
    "device.local_memory",
    "device.compute_units",
    "device.allocation",
    "device.global_memory",
)


def names_a_limit(constraint: Expression) -> bool:
    return not constraint.names.isdisjoint(DEVICE_LIMITS)


def with_limits(constraint: Expression, limits: Limits) -> Expression:
    """With the device's numbers in place of the names of its limits."""
    named = r"\bdevice\s*\.\s*(\w+)"
    return Expression(re.sub(named, lambda found: str(getattr(limits, found[1])), constraint.text))
