"""Small databases of defaults, written without tuning."""

import re
from contextlib import contextmanager
from dataclasses import dataclass, field
from pathlib import Path
from unittest.mock import patch

from tunesmith import rewrites
from tunesmith.devices.naming import Identity
from tunesmith.digests import canonical_json, digest
from tunesmith.headers.writing import write_headers
from tunesmith.opencl.discovery import listed_slots
from tunesmith.settings.imports import Aliases
from tunesmith.specs.loading import load_spec
from tunesmith.specs.problem import Problem
from tunesmith.specs.rewriting import METHOD, Assumptions
from tunesmith.specs.signature import Parameter, Signature, ValueType
from tunesmith.specs.spec import Spec
from tunesmith.storage.corpus import CORPUS
from tunesmith.storage.databases import write_database
from tunesmith.storage.results import LEVELS, RESULTS
from tunesmith.tuning.verification import check_history

PROGRAMS = Path(__file__).parent / "programs"
BUNDLED = Path(__file__).parents[2] / "kernels"
_LEVEL = {length: level for level, length in LEVELS.items()}
_BYTES = {"char": 1, "int": 4, "uint": 4, "long": 8, "ulong": 8, "float": 4}


def _parameter(declaration):
    *words, name = re.findall(r"\w+", declaration.replace("__", ""))
    scalar = next(word for word in words if word in _BYTES)
    kind = next((word for word in words if word in ("global", "local")), "value")
    described = ValueType(spelling=scalar, scalar=scalar, size=_BYTES[scalar])
    writable = kind == "global" and "const" not in words
    return Parameter(name=name, kind=kind, type=described, writable=writable)


def problem(code, spec, **fields):
    spec = spec if isinstance(spec, Spec) else Spec.model_validate(spec)
    signatures = {}
    for name in spec.entry_points:
        declarations = re.search(rf"\b{name}\s*\(([^)]*)\)\s*{{", code)[1].split(",")
        signatures[name] = Signature(parameters=[*map(_parameter, filter(None, declarations))])
    given = {"id": digest(code), "name": spec.kernel, "origin": f"{spec.kernel}.cl"} | fields
    return Problem(code=code, signatures=signatures, spec=spec, **given)


def bundled(name):
    return problem((BUNDLED / f"{name}.cl").read_text(), load_spec(BUNDLED / f"{name}.tune.yaml"))


def without_spec(name, code):
    spec = {
        "kernel": name,
        "parameters": {"LOCAL_X": [0, 4], "LOCAL_Y": [0, 1], "LOCAL_Z": [0, 1]},
        "constraints": ["LOCAL_X == 0 or x % LOCAL_X == 0"],
        "sizes": [{"x": 64}],
        "global": ["x"],
        "local": ["LOCAL_X"],
    }
    return problem(code, spec, inferred=True)


@dataclass
class Fleet:
    folder: Path
    kernels: dict = field(default_factory=dict)
    defaults: list = field(default_factory=list)
    corpus: list = field(default_factory=list)
    refusals: list = field(default_factory=list)
    devices: list = field(default_factory=list)
    evidence: list = field(default_factory=list)

    def shortlist(self, kernel, group, size, *configurations, local=True, **columns):
        """`kernel` is a Problem or a foreign name, and `group` the start of an identity."""
        where = self._place(kernel, group, size, local)
        for rank, parameters in enumerate(configurations, 1):
            row = {"rank": rank, "parameters": canonical_json(parameters)}
            self.defaults.append(where | row | columns)

    def refuse(self, kernel, group, size):
        self.refusals.append(self._place(kernel, group, size))

    def vouch(self, identity, driver):
        """That device has checked every entry so far."""
        label = f"device{len(self.devices)}"
        self.devices.append({"device": label, **identity._asdict(), "driver": driver})
        for row in self.defaults:
            checked = {name: row[name] for name in ("kernel", "version", "parameters")}
            self.evidence.append(checked | {"device": label, "method": check_history.METHOD})

    def _place(self, kernel, group, size, local=True):
        if isinstance(kernel, str):
            row = {"version": digest(kernel), "kernel": kernel, "local": 0, "origin": "imported"}
        else:
            row = {"version": kernel.version, "kernel": kernel.name, "local": int(local)}
            row |= {"variant": kernel.variant, "origin": kernel.origin}
            row["problem"] = kernel.model_dump_json(by_alias=True)
        self.kernels[row["version"]] = row
        place = {"kernel": row["kernel"], "version": row["version"], "level": _LEVEL[len(group)]}
        place |= dict(zip(Identity._fields, [*group, "", "", "", ""], strict=False))
        return place | {"size": None if size is None else canonical_json(size)}

    def embed(self, name, code, origin="a.cl", variant=""):
        row = {"id": digest([name, variant, code]), "name": name, "variant": variant}
        row |= {"origin": origin, "code": code, "status": "ok"}
        self.corpus.append(row | {"signatures": "{}", "symbols": "[]"})

    @property
    def databases(self):
        return self.folder / "defaults.db", [self.folder / "corpus" / "mine.db"]

    def write(self, namespace="tunesmith", aliases=None):
        """Writes the databases and the headers, and returns the include folder."""
        with write_database(self.databases[0], RESULTS) as database:
            database.table("kernels").insert_all(self.kernels.values())
            database.table("defaults").insert_all(self.defaults)
            database.table("refusals").insert_all(self.refusals)
            database.table("devices").insert_all(self.devices)
            database.table("evidence").insert_all(self.evidence)
        with write_database(self.databases[1][0], CORPUS) as database:
            database.table("kernels").insert_all(self.corpus)
        write_headers(*self.databases, self.folder, namespace, aliases or Aliases())
        return self.folder / "include"


def local_devices():
    return {slot.device for slot in listed_slots()}


SHIFT = """kernel void shift(global int* from, global int* to, int by, ulong seed) {
    to[get_global_id(0)] = from[get_global_id(0)] + by;
}"""


@contextmanager
def add_recorded(
    fleet, key, method=METHOD, groups=None, code=SHIFT, options=(), offset=(), first_local=8
):
    """Its rewrites add 100 and 1000 to the result, so that a test sees which text ran."""
    size = {"global_x": 64, "group_x": 0, "by": 5, "seed": 1}
    launches = [{"size": size, "offset": offset, "arguments": []}] if offset else []
    spec = {
        "kernel": "shift",
        "parameters": {
            "LOCAL_X": sorted({0, 8, first_local}),
            "RW_RESTRICT": [0, 1],
            "RW_CONSTANTS": [0, 1],
        },
        "baseline": {"LOCAL_X": 0, "RW_RESTRICT": 0, "RW_CONSTANTS": 0},
        "sizes": [size],
        "global": ["global_x"],
        "local": ["LOCAL_X if LOCAL_X else group_x"],
        "recorded": {"folder": "", "programs": ["other", key], "launches": launches},
        "rewriting": {"method": method},
        "options": options,
    }
    rows = [(first_local, 1, 1), (8, 1, 0), (8, 0, 0), (0, 0, 0)]
    entries = [dict(zip(spec["parameters"], row, strict=True)) for row in rows]
    for group in groups or {each.identity for each in local_devices()}:
        fleet.shortlist(problem(code, spec), group, size, *entries)

    def text_of(_, parameters, size):
        if parameters["RW_CONSTANTS"]:
            return SHIFT.replace("{", f"{{ by = {size['by']} + 1000;")
        return SHIFT.replace("{", "{ by += 100;") if parameters["RW_RESTRICT"] else code

    def assumptions(_, parameters, size):
        assumed = {"disjoint": [(0, 1)], "aligned": {1: 16}} if parameters["RW_RESTRICT"] else {}
        if parameters["RW_CONSTANTS"]:
            assumed |= {"scalars": {2: "05000000"}, "sizes": {"global_x": 64}, "no_offset": True}
        return Assumptions(**assumed)

    with patch.multiple(rewrites, text_of=text_of, assumptions=assumptions):
        yield
