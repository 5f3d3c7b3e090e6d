"""Everything that goes into the headers, read from `defaults.db` and the corpora."""

import json
import sqlite3
from collections.abc import Hashable, Iterable, Iterator, Sequence
from dataclasses import dataclass, field
from functools import cache
from itertools import groupby
from operator import itemgetter
from pathlib import Path
from typing import Any, TypeVar, get_args

from tunesmith.cpp_literals import encoded
from tunesmith.devices.naming import DeviceType
from tunesmith.expressions import LIMIT, Expression, Node
from tunesmith.expressions.evaluation import evaluate
from tunesmith.headers.drivers import ComparedDrivers
from tunesmith.headers.entries import (
    BuildRecipe,
    ConfigurationRow,
    KernelEntries,
    LookupPlan,
    SizeShortlist,
)
from tunesmith.headers.groups import ShortlistGroup
from tunesmith.headers.names import Claim, assign_keys, identifier
from tunesmith.headers.plan import fold, foreign_plan, plan_of
from tunesmith.headers.recipes import is_size, recipe_of
from tunesmith.specs.problem import Problem
from tunesmith.storage.corpus import read_kernels
from tunesmith.storage.databases import read_database
from tunesmith.storage.results import LEVELS, RESULTS

_GROUP = "level, type, vendor, architecture, name"
_PLAIN = BuildRecipe(), 1
_Item = TypeVar("_Item", bound=Hashable)


@dataclass(kw_only=True)
class CatalogKernel(KernelEntries):
    claim: Claim
    problem: Problem | None = None
    row_texts: list[str] = field(default_factory=list)  # each row's parameters, as in the databases

    @property
    def symbol(self) -> str:
        return identifier(self.key)


def read_catalog(defaults: Path, corpora: Iterable[Path]) -> dict[str, CatalogKernel]:
    """By key, in the order of the headers."""
    with read_database(defaults, RESULTS) as connection:
        kernels = list(_tuned_kernels(connection))
    known = {each.problem.id for each in kernels if each.problem and each.claim.local}
    imported = {(each.problem.id, each.code): each for each in kernels if each.problem}
    for each in (kernel for corpus in corpora for kernel in read_kernels(corpus)):
        if each.id not in known:
            known.add(each.id)
            claim = Claim(each.name, each.variant, each.origin, each.id, local=True)
            if same := imported.get((each.id, each.code)):  # others tuned this text and spec
                same.claim = claim
            else:
                kernels.append(_without_entries(claim, each.code))
    for kernel, key in zip(kernels, assign_keys([each.claim for each in kernels]), strict=True):
        kernel.key = key
    return {kernel.key: kernel for kernel in sorted(kernels, key=lambda each: encoded(each.key))}


@cache
def group_order(group: ShortlistGroup) -> tuple[int, int, list[bytes]]:
    """As `detail::compare` has it."""
    kind = get_args(DeviceType).index(group.type or "other")
    return list(LEVELS).index(group.level), kind, [*map(encoded, group[2:])]


def is_integer(value: object) -> bool:
    return isinstance(value, int) and abs(value) < LIMIT


def _without_entries(claim: Claim, code: str | None) -> CatalogKernel:
    return CatalogKernel(
        key="",
        code=code,
        version="",
        plan=LookupPlan(),
        sizes=[],
        recipes=[],
        conditions=[],
        refusals=[],
        rows=[],
        shortlists={},
        claim=claim,
    )


def _tuned_kernels(connection: sqlite3.Connection) -> Iterator[CatalogKernel]:
    described = {row["version"]: row for row in connection.execute("SELECT * FROM kernels")}
    cursor = connection.cursor()
    cursor.row_factory = None
    cursor.execute(f"SELECT version, size, {_GROUP} FROM refusals ORDER BY version, size, {_GROUP}")
    refused = {version: [*rows] for version, rows in groupby(cursor, itemgetter(0))}

    def kernel_of(version: str, rows: list[Any]) -> CatalogKernel:
        about = described[version]
        problem = Problem.model_validate_json(about["problem"]) if about["problem"] else None
        names = (about[column] or "" for column in ("kernel", "variant", "origin"))
        claim = Claim._make([*names, version, bool(about["local"])])
        kernel = _without_entries(claim, problem.code if problem else None)
        kernel.version, kernel.problem = version, problem
        _add_entries(
            kernel, rows, refused.pop(version, []), ComparedDrivers(connection, version, problem)
        )
        return kernel

    cursor.execute(
        f"SELECT version, size, {_GROUP}, parameters, local_memory, serves FROM defaults"
        f" ORDER BY version, size, {_GROUP}, rank"
    )
    yield from (kernel_of(version, [*rows]) for version, rows in groupby(cursor, itemgetter(0)))
    yield from (kernel_of(version, []) for version in [*refused])


def _add_entries(
    kernel: CatalogKernel, ranked: Sequence[Any], refusals: Sequence[Any], compared: ComparedDrivers
) -> None:
    problem = kernel.problem
    sizes = {text: _size(text) for text in {row[1] for row in ranked}}
    # Of two sizes that are equally near, the first wins: the larger, whose times are less noisy.
    ordered = sorted(sizes, key=lambda text: (sorted(sizes[text].items()), text), reverse=True)
    size_index = {text: index for index, text in enumerate(ordered)}
    kernel.sizes = [sizes[text] for text in ordered]
    read = json.loads if problem else _foreign_values
    parsed = {text: read(text) for text in {row[7] for row in ranked}}
    plan = kernel.plan = (
        plan_of(problem, kernel.sizes)
        if problem
        else foreign_plan(kernel.sizes, {name for each in parsed.values() for name in each})
    )
    recipes: dict[BuildRecipe, int] = {}
    conditions: dict[Node, int] = {1: 0}
    rows: dict[tuple[Any, ...], int] = {}

    @cache
    def row_of(
        size: str, text: str, measured: int | None, serves: str | None, drivers: tuple[str, ...]
    ) -> int:
        parameters = parsed[text]
        recipe, built_in = (
            recipe_of(problem, plan, parameters, sizes[size], serves) if problem else _PLAIN
        )
        recipe = recipe._replace(drivers=drivers)
        needs = [each for each in (_served(serves, plan), built_in) if each != 1]
        values = parameters | sizes[size]
        own = tuple(max(0, (measured or 0) - evaluate(n, values)[0]) for n in plan.local_arrays)
        uneven = tuple(evaluate(n, values)[0] != 0 for n in plan.remainders)
        condition = _index(conditions, fold("and", needs, 1))
        return _index(rows, (text, own, uneven, _index(recipes, recipe), condition))

    lists: dict[ShortlistGroup, dict[int, list[int]]] = {}
    for (size, *group), shortlist in groupby(ranked, itemgetter(1, 2, 3, 4, 5, 6)):
        who = ShortlistGroup(*group)
        members = [row_of(size, *row[7:], compared.of(row[7], who)) for row in shortlist]
        lists.setdefault(who, {})[size_index[size]] = members
    entries = 0
    for each in sorted(lists, key=group_order):
        for index, members in sorted(lists[each].items()):
            kernel.shortlists.setdefault(each, []).append(SizeShortlist(index, entries, members))
            entries += len(members)
    for _, size, *group in refusals:
        known = {name: n for name, n in _size(size or "{}").items() if name in plan.sizes}
        condition = _index(conditions, is_size(known))
        kernel.refusals.append((ShortlistGroup(*group), condition))
    kernel.recipes, kernel.conditions = [*recipes], [*conditions]
    kernel.row_texts = [text for text, *_ in rows]
    kernel.rows = [
        ConfigurationRow([*map(parsed[text].get, plan.parameters)], *rest) for text, *rest in rows
    ]


def _served(serves: str | None, plan: LookupPlan) -> Node:
    """A spec may have lost a size's name since its results were checked."""
    if serves is None:
        return 1
    condition = Expression(serves)
    return condition.tree if condition.names <= plan.sizes.keys() else 0


def _index(numbered: dict[_Item, int], item: _Item) -> int:
    return numbered.setdefault(item, len(numbered))


def _foreign_values(text: str) -> dict[str, Any]:
    """Foreign files spell integers as `true` and `4.0` too."""
    return {
        name: value if type(value) is int or not _is_whole(value) else int(value)
        for name, value in json.loads(text).items()
    }


def _is_whole(value: object) -> bool:
    return isinstance(value, bool | float) and abs(value) < 2**53 and value == int(value)


def _size(text: str) -> dict[str, int]:
    return {name: value for name, value in _foreign_values(text).items() if is_integer(value)}
