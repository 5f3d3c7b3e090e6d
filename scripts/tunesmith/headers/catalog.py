"""Everything that goes into the headers, read from `defaults.db` and the corpora."""

import json
import sqlite3
from collections.abc import Iterable, Iterator
from dataclasses import dataclass, field
from itertools import groupby
from operator import itemgetter
from pathlib import Path
from typing import Any, NamedTuple, get_args

from tunesmith.cpp_literals import encoded
from tunesmith.devices.identity import DeviceType
from tunesmith.expressions import LIMIT
from tunesmith.expressions.evaluation import evaluate
from tunesmith.headers.names import Claim, assign_keys, identifier
from tunesmith.headers.plan import Plan, foreign_plan, plan_of
from tunesmith.specs.problem import Problem
from tunesmith.storage.corpus import read_kernels
from tunesmith.storage.databases import read_database
from tunesmith.storage.results import LEVELS, RESULTS

_GROUP = "level, type, vendor, architecture, name"


class Group(NamedTuple):
    """The devices that share a shortlist. Fields that the level does not use are empty."""

    level: str
    type: str = ""
    vendor: str = ""
    architecture: str = ""
    name: str = ""

    def order(self) -> tuple[int, int, list[bytes]]:
        """As `detail::compare` has it."""
        kind = get_args(DeviceType).index(self.type or "other")
        return list(LEVELS).index(self.level), kind, [*map(encoded, self[2:])]


class Configuration(NamedTuple):
    text: str  # as in the databases
    parameters: dict[str, Any]
    own_local_memory: tuple[int, ...]  # what was measured, less each of `Plan.local_arrays`
    was_uneven: tuple[bool, ...]  # whether each of `Plan.remainders` was left at the tuned size


class Shortlist(NamedTuple):
    size: int  # an index into the kernel's sizes
    first_entry: int  # entries are numbered through all of a kernel's shortlists
    configurations: list[int]


@dataclass
class CatalogKernel:
    claim: Claim
    code: str | None
    version: str = ""  # empty if it has no shortlist
    plan: Plan = field(default_factory=lambda: Plan({}, ()))
    sizes: list[dict[str, int]] = field(default_factory=list)
    configurations: list[Configuration] = field(default_factory=list)
    shortlists: dict[Group, list[Shortlist]] = field(default_factory=dict)
    key: str = ""

    @property
    def symbol(self) -> str:
        return identifier(self.key)


def read_catalog(defaults: Path, corpora: Iterable[Path]) -> dict[str, CatalogKernel]:
    """By key, in the order of the headers."""
    with read_database(defaults, RESULTS) as connection:
        tuned = list(_tuned_kernels(connection))
    kernels = [kernel for kernel, _ in tuned]
    known = {kernel_id for kernel, kernel_id in tuned if kernel.claim.local}
    imported = {(kernel_id, kernel.code): kernel for kernel, kernel_id in tuned}
    for each in (kernel for corpus in corpora for kernel in read_kernels(corpus)):
        if each.id not in known:
            known.add(each.id)
            claim = Claim(each.name, each.variant, each.origin, each.id, local=True)
            if same := imported.get((each.id, each.code)):  # others tuned this text and spec
                same.claim = claim
            else:
                kernels.append(CatalogKernel(claim, each.code))
    for kernel, key in zip(kernels, assign_keys([each.claim for each in kernels]), strict=True):
        kernel.key = key
    return {kernel.key: kernel for kernel in sorted(kernels, key=lambda each: encoded(each.key))}


def _tuned_kernels(connection: sqlite3.Connection) -> Iterator[tuple[CatalogKernel, str | None]]:
    described = {row["version"]: row for row in connection.execute("SELECT * FROM kernels")}
    cursor = connection.cursor()
    cursor.row_factory = None
    cursor.execute(
        f"SELECT version, size, {_GROUP}, parameters, local_memory FROM defaults"
        f" ORDER BY version, size, {_GROUP}, rank"
    )
    for version, rows in groupby(cursor, itemgetter(0)):
        about = described[version]
        problem = Problem.model_validate_json(about["problem"]) if about["problem"] else None
        names = (about[column] or "" for column in ("kernel", "variant", "origin"))
        claim = Claim._make([*names, version, bool(about["local"])])
        kernel = CatalogKernel(claim, problem.code if problem else None, version)
        _add_shortlists(kernel, problem, list(rows))
        yield kernel, problem.id if problem else None


def _add_shortlists(kernel: CatalogKernel, problem: Problem | None, rows: list[Any]) -> None:
    sizes = {text: _integers(text) for text in {row[1] for row in rows}}
    # Of two sizes that are equally near, the first wins: the larger, whose times are less noisy.
    ordered = sorted(sizes, key=lambda text: (sorted(sizes[text].items()), text), reverse=True)
    size_index = {text: index for index, text in enumerate(ordered)}
    kernel.sizes = [sizes[text] for text in ordered]
    parsed = {text: _parameters(text) for text in {row[7] for row in rows}}
    kernel.plan = (
        plan_of(problem, kernel.sizes)
        if problem
        else foreign_plan(kernel.sizes, {name for each in parsed.values() for name in each})
    )

    local_arrays, remainders = kernel.plan.local_arrays, kernel.plan.remainders
    numbers: dict[tuple[str, tuple[int, ...], tuple[bool, ...]], int] = {}
    by_measurement: dict[tuple[str, str, int | None], int] = {}

    def number(size: str, text: str, measured: int | None) -> int:
        if (size, text, measured) not in by_measurement:
            values = parsed[text] | sizes[size]
            own = tuple(max(0, (measured or 0) - evaluate(n, values)[0]) for n in local_arrays)
            key = (text, own, tuple(evaluate(n, values)[0] != 0 for n in remainders))
            by_measurement[size, text, measured] = numbers.setdefault(key, len(numbers))
        return by_measurement[size, text, measured]

    lists: dict[Group, dict[int, list[int]]] = {}
    for (size, *group), ranked in groupby(rows, itemgetter(1, 2, 3, 4, 5, 6)):
        members = [number(size, row[7], row[8]) for row in ranked]
        lists.setdefault(Group(*group), {})[size_index[size]] = members
    kernel.configurations = [
        Configuration(text, parsed[text], own, uneven) for text, own, uneven in numbers
    ]
    entries = 0
    for each in sorted(lists, key=Group.order):
        for index, members in sorted(lists[each].items()):
            kernel.shortlists.setdefault(each, []).append(Shortlist(index, entries, members))
            entries += len(members)


def is_integer(value: object) -> bool:
    return isinstance(value, int) and abs(value) < LIMIT


def _parameters(text: str) -> dict[str, Any]:
    """Foreign files spell integers as `true` and `4.0` too."""
    return {
        name: value if type(value) is int or not _is_whole(value) else int(value)
        for name, value in json.loads(text).items()
    }


def _is_whole(value: object) -> bool:
    return isinstance(value, bool | float) and abs(value) < 2**53 and value == int(value)


def _integers(text: str) -> dict[str, int]:
    return {name: value for name, value in _parameters(text).items() if is_integer(value)}
