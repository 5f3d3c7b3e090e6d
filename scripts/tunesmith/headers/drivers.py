"""The drivers under which a recorded kernel's configurations gave its program's bits.

Another version of a compiler may round differently, so a configuration serves under no other.
"""

import json
import sqlite3
from collections import defaultdict

from tunesmith.headers.groups import ShortlistGroup
from tunesmith.specs.problem import Problem
from tunesmith.storage.results import LEVELS, NO_SIZE
from tunesmith.tuning.verification.check_history import METHOD

_COMPARED = """
    SELECT parameters, driver, type, vendor, architecture, name
    FROM evidence JOIN devices USING (device)
    WHERE version = ? AND serves IS NOT ? AND method >= ?"""


class ComparedDrivers:
    def __init__(self, defaults: sqlite3.Connection, version: str, problem: Problem | None) -> None:
        self._found: dict[str, list[tuple[str, list[str]]]] = defaultdict(list)
        if problem and problem.spec.is_bit_for_bit:
            rows = defaults.execute(_COMPARED, (version, NO_SIZE, METHOD))
            for parameters, driver, *identity in rows:
                if json.loads(parameters) != problem.spec.baseline:
                    self._found[parameters].append((driver, identity))

    def of(self, parameters: str, group: ShortlistGroup) -> tuple[str, ...]:
        """Empty for the baseline, and where no bits are promised."""
        length = LEVELS[group.level]
        found = self._found.get(parameters, ())
        return tuple(sorted({it for it, who in found if who[:length] == [*group[1:]][:length]}))
