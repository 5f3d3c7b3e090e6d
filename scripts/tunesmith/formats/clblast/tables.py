"""The rows of CLBlast's headers. They have room for one configuration, whatever the size."""

import math
import re
from collections import Counter
from collections.abc import Iterable, Iterator, Mapping
from dataclasses import dataclass

from tunesmith.devices.identity import Identity
from tunesmith.formats.clblast import families
from tunesmith.formats.clblast.filing import family_and_precision
from tunesmith.formats.clblast.headers import DEFAULT, MAX_PARAMETERS, NAME_BYTES, PRECISIONS, Rows
from tunesmith.formats.clblast.names import Spelling, fields_of, spelling_of
from tunesmith.formats.export_folders import Folder
from tunesmith.formats.stored_results import Leader, StoredDevice, StoredKernel

_GLOBAL = Spelling(DEFAULT, DEFAULT, DEFAULT, DEFAULT)

_Part = tuple[str, ...]  # parameters that are tuned together


@dataclass(frozen=True)
class _Entry:
    preference: tuple[object, ...]  # the least wins
    description: str
    parameters: Mapping[str, int]


class Tables:
    def __init__(
        self,
        kernels: Mapping[str, StoredKernel],
        devices: Iterable[StoredDevice],
        leaders: Iterable[Leader],
        folder: Folder,
    ) -> None:
        self._kernels, self._folder = kernels, folder
        self._spellings = _spellings_by_group(devices)
        self._families: dict[str, list[tuple[str, Leader]]] = {}
        filed = {version: family_and_precision(kernel) for version, kernel in kernels.items()}
        for leader in leaders:
            kernel = kernels[leader.version]
            family, precision = filed[leader.version]
            if kernel.described.details.get("format") == "acl":
                continue
            if family == "xgemv":
                family = families.FAMILY_OF_KERNEL.get(kernel.described.name, family)
            if cause := _misfit(family, precision, leader):
                folder.note(f"{kernel} is left out of the headers: {cause}")
            else:
                self._families.setdefault(family, []).append((precision, leader))

    def __iter__(self) -> Iterator[tuple[str, list[str], dict[str, Rows]]]:
        """Each family with its parameters, and its rows in every precision."""
        for family, leaders in sorted(self._families.items()):
            entries = list(self._entries(family, leaders))
            parts = self._parts(family, [entry for _, _, entry in entries])
            rows = {
                precision: self._rows(family, precision, parts, entries) for precision in PRECISIONS
            }
            lender = next((p for p in ("32", *PRECISIONS) if _GLOBAL in rows[p]), None)
            if lender is None:
                self._folder.note(
                    f"{family} has no headers: no whole configuration suits all devices"
                )
                continue
            for table in rows.values():
                table.setdefault(_GLOBAL, rows[lender][_GLOBAL])
            yield family, [name for part in parts for name in part], dict(rows)

    def _entries(
        self, family: str, leaders: list[tuple[str, Leader]]
    ) -> Iterator[tuple[str, Spelling, _Entry]]:
        is_device = len(Identity._fields)
        support = Counter((e.version, str(e.size)) for _, e in leaders if len(e.group) == is_device)
        for precision, leader in leaders:
            kernel = self._kernels[leader.version]
            preference = (
                not kernel.local,
                not _is_current(family, leader),
                -support[leader.version, str(leader.size)],
                -math.prod(leader.size.values()),
            )
            size = ", ".join(f"{name}={value}" for name, value in leader.size.items())
            where = "/".join(filter(None, leader.group)) or "all devices"
            description = f"{kernel} at {size or 'its one size'} for {where}"
            entry = _Entry(
                preference, description, families.brought_up_to_date(family, leader.parameters)
            )
            for spelling in self._spellings.get(leader.group, ()):
                yield precision, spelling, entry

    @staticmethod
    def _parts(family: str, entries: list[_Entry]) -> list[_Part]:
        """The library's own parameters, unless this is another kernel under one of its names."""
        if family in families.PARAMETERS:
            parts = families.parts_of(family)
            if any(entry.parameters.keys() >= {*part} for entry in entries for part in parts):
                return parts
        first = min(entries, key=lambda entry: entry.preference, default=None)
        return [tuple(sorted(first.parameters if first else ()))]

    def _rows(
        self,
        family: str,
        precision: str,
        parts: list[_Part],
        entries: list[tuple[str, Spelling, _Entry]],
    ) -> dict[Spelling, list[int]]:
        chosen: dict[Spelling, dict[_Part, _Entry]] = {}
        ranked = sorted((e for e in entries if e[0] == precision), key=lambda e: e[2].preference)
        for _, spelling, entry in ranked:
            covered = [part for part in parts if entry.parameters.keys() >= {*part}]
            if not covered or (
                family not in families.PARAMETERS and len(entry.parameters) > len(parts[0])
            ):
                self._folder.note(
                    f"{family}: {entry.description} is left out: its parameters differ"
                )
                continue
            for part in covered:
                used = chosen.setdefault(spelling, {}).setdefault(part, entry)
                if used is not entry:
                    self._folder.note(
                        f"{family}_{precision}: {used.description} clashes with"
                        f" {entry.description}; the first is used"
                    )
        rows = {}
        for spelling in chosen:
            # Half of an Xdot row is completed from the row that the device would get without it.
            wider = (_GLOBAL, *(_widened(spelling, kept) for kept in (2, 3, 4)))
            whole = {part: entry for key in wider for part, entry in chosen.get(key, {}).items()}
            if len(whole) == len(parts):
                rows[spelling] = [whole[part].parameters[name] for part in parts for name in part]
        return rows


def _is_current(family: str, leader: Leader) -> bool:
    return family in families.PARAMETERS and tuple(sorted(leader.parameters)) in families.parts_of(
        family
    )


def _misfit(family: str, precision: str, leader: Leader) -> str | None:
    values = leader.parameters.values()
    if not re.fullmatch(r"[a-z][a-z0-9_]{0,99}", family):
        return f"`{family}` cannot name a family in C++"
    if precision not in PRECISIONS:
        return f"CLBlast has no precision `{precision}`"
    if not 0 < len(values) <= MAX_PARAMETERS:
        return f"CLBlast takes 1 to {MAX_PARAMETERS} parameters"
    if not all(isinstance(value, int) and 0 <= value < 2**63 for value in values):
        return "CLBlast takes only whole numbers from zero up"
    return None


def _widened(spelling: Spelling, kept: int) -> Spelling:
    return Spelling(*spelling[:kept], *_GLOBAL[kept:])


def _spellings_by_group(devices: Iterable[StoredDevice]) -> dict[tuple[str, ...], list[Spelling]]:
    """CLBlast has no level for a type alone, and none for an architecture without a name."""
    groups: dict[tuple[str, ...], dict[Spelling, None]] = {(): {_GLOBAL: None}}
    for device, details in devices:
        kind, vendor, architecture, name = spelling_of(details or fields_of(device))
        name = name.strip().encode()[:NAME_BYTES].decode(errors="ignore").strip()
        own = Spelling(kind, vendor, architecture or DEFAULT, name)
        for kept in (2, 3, 4) if architecture else (2, 4):
            groups.setdefault(device.identity[:kept], {})[_widened(own, kept)] = None
    return {group: list(spellings) for group, spellings in groups.items()}
