"""The rows of CLBlast's headers. They have room for one configuration, whatever the size."""

import math
from collections import Counter, defaultdict
from collections.abc import Iterable, Iterator, Mapping
from dataclasses import dataclass

from tunesmith.devices.identity import Identity
from tunesmith.formats.clblast.families import PRECISIONS, parts_of
from tunesmith.formats.clblast.filing import Filing, Library, misfit
from tunesmith.formats.clblast.header_writer import DEFAULT, NAME_BYTES, Table
from tunesmith.formats.clblast.names import Spelling, fields_of, spelling_of
from tunesmith.formats.clblast.stated import Tables
from tunesmith.formats.export_folders import Folder
from tunesmith.formats.stored_results import Leader, StoredDevice, StoredKernel

_GLOBAL = Spelling(DEFAULT, DEFAULT, DEFAULT, DEFAULT)

_Part = tuple[str, ...]  # parameters that are tuned together


@dataclass(frozen=True)
class _Winner:
    precision: str
    spelling: Spelling
    preference: tuple[object, ...]  # the least wins
    description: str
    parameters: Mapping[str, int]


class TableBuilder:
    """Lays what was measured over the rows that CLBlast's own headers state."""

    def __init__(self, library: Library, stated: Tables, folder: Folder) -> None:
        self._library, self._stated, self._folder = library, stated, folder
        self._winners: dict[str, list[_Winner]] = defaultdict(list)
        self._of_clblast = set(stated)  # the other families are new

    def add(
        self,
        leaders: Iterable[tuple[Leader, StoredKernel, Filing]],
        devices: Iterable[StoredDevice],
    ) -> None:
        spellings, leaders = _spellings_by_group(devices), list(leaders)
        own = (each for each, _, _ in leaders if len(each.group) == len(Identity._fields))
        support = Counter((each.version, str(each.size)) for each in own)
        for leader, kernel, filing in leaders:
            if cause := misfit(filing, row := filing.row(leader.parameters)):
                self._folder.note(f"{kernel} is left out of the headers: {cause}")
                continue
            if not filing.is_new:
                self._of_clblast.add(filing.family)
            names = self._library.parameters.get(filing.family, ())
            is_current = tuple(sorted(leader.parameters)) in parts_of(filing.family, names)
            preference = (
                filing.is_new,
                not kernel.local,
                not (kernel.local or is_current),
                -support[leader.version, str(leader.size)],
                -math.prod(leader.size.values()),
                leader.time_ms,
            )
            size = ", ".join(f"{name}={value}" for name, value in leader.size.items())
            where = "/".join(filter(None, leader.group)) or "all devices"
            description = f"{kernel} at {size or 'its one size'} for {where}"
            self._winners[filing.family] += (
                _Winner(filing.precision, spelling, preference, description, row)
                for spelling in spellings.get(leader.group, ())
            )

    def tables(self) -> Iterator[tuple[str, dict[str, Table]]]:
        """Each family, with a table for every precision."""
        for family in sorted({*self._stated, *self._winners}):
            winners = sorted(self._winners[family], key=lambda each: each.preference)
            if family in self._of_clblast:
                names = tuple(self._library.parameters[family])
            else:
                names = tuple(sorted(winners[0].parameters if winners else ()))
            tables = {each: self._table(family, each, names, winners) for each in PRECISIONS}
            lenders = (tables[each] for each in ("32", *PRECISIONS))
            lender = next((t for t in lenders if _GLOBAL in t.rows and t.names == names), None)
            if lender is None:
                self._folder.note(f"{family} has no headers: no configuration suits all devices")
                continue
            for table in tables.values():
                table.rows.setdefault(_GLOBAL, lender.rows[_GLOBAL])
            self._say_what_copying_does(family)
            yield family, tables

    def _say_what_copying_does(self, family: str) -> None:
        if family not in self._of_clblast:
            effect = "CLBlast reads it only once it is added to its CMakeLists.txt and database.cpp"
            if family in self._library.parameters:
                effect = (
                    "it would break CLBlast, whose own family of that name has other parameters"
                )
            self._folder.warn(f"{family} is a new family: {effect}")
        elif self._stated.get(family, {}).keys() != PRECISIONS.keys():
            self._folder.warn(
                f"{family}: copying these headers over CLBlast's drops the row of every device "
                "without results here; to keep those, add its src/database/kernels under `imports`"
            )

    def _table(self, family: str, precision: str, names: _Part, winners: list[_Winner]) -> Table:
        stated = self._stated.get(family, {}).get(precision) or Table(names, {})
        parts = parts_of(family, stated.names)
        chosen = self._chosen(family, parts, (w for w in winners if w.precision == precision))
        rows = dict(stated.rows)
        for spelling in sorted(chosen, key=lambda each: -each.count(DEFAULT)):
            if spelling.name == DEFAULT and spelling in rows:
                continue  # it rests on more devices than we have results for
            # Half of an Xdot row is completed from the row that the device would get without it.
            wider = (spelling, _widened(spelling, 3), _widened(spelling, 2), _GLOBAL)
            fallback = next((rows[key] for key in wider if key in rows), ())
            values = dict(zip(stated.names, fallback, strict=False))
            for part, winner in chosen[spelling].items():
                values |= {name: winner.parameters[name] for name in part}
            if len(values) == len(stated.names):
                rows[spelling] = [values[name] for name in stated.names]
        return Table(stated.names, rows)

    def _chosen(
        self, family: str, parts: list[_Part], winners: Iterable[_Winner]
    ) -> dict[Spelling, dict[_Part, _Winner]]:
        chosen: dict[Spelling, dict[_Part, _Winner]] = {}
        for winner in winners:
            covered = [part for part in parts if winner.parameters.keys() >= {*part}]
            has_more = family not in self._of_clblast and len(winner.parameters) > len(parts[0])
            if not covered or has_more:
                self._folder.note(
                    f"{family}: {winner.description} is left out: its parameters differ"
                )
                continue
            for part in covered:
                used = chosen.setdefault(winner.spelling, {}).setdefault(part, winner)
                if used is not winner:
                    self._folder.note(
                        f"{family}_{winner.precision}: {used.description} clashes with"
                        f" {winner.description}; the first is used"
                    )
        return chosen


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
