"""Write the three headers, the CMake package and the Python module."""

from collections.abc import Iterable, Iterator, Sequence
from pathlib import Path
from typing import TypeVar

from jinja2 import Environment, PackageLoader, StrictUndefined

from tunesmith import __version__
from tunesmith.cpp_literals import comment, encoded, literal, view
from tunesmith.headers.catalog import CatalogKernel, group_order, read_catalog
from tunesmith.headers.joining import join_headers
from tunesmith.headers.pieces import share_pieces
from tunesmith.headers.provenance import Provenance
from tunesmith.headers.python_module import module_code, table_of
from tunesmith.headers.spellings import spelling_tables
from tunesmith.headers.tables import PAGE_LENGTH, Capacities, KernelTables
from tunesmith.logs import logger
from tunesmith.settings.imports import Aliases
from tunesmith.specs import criteria

_Item = TypeVar("_Item")
_GENERATED = ("kernels", "project", "tuning", "criteria")
_HEADERS = {
    "kernels": "The text of each kernel, byte for byte as it was tuned.",
    "tuning": "The configuration for a device and a problem size.",
    "runtime": "Builds, caches, launches and tunes kernels through OpenCL 1.2 or later.",
}


def write_headers(
    defaults: Path, corpora: list[Path], results: Path, namespace: str, aliases: Aliases
) -> None:
    """Write `include/<namespace>/`, `cmake/` and `python/` under `results`."""
    kernels = list(read_catalog(defaults, corpora).values())
    embedded = [kernel for kernel in kernels if kernel.code is not None]
    rewritten = {it.rewritten: each.key for each in kernels for it in each.recipes if it.rewritten}
    texts = [*(kernel.code or "" for kernel in embedded), *rewritten]
    pieces, indices = share_pieces([*map(encoded, texts)])
    groups = {group for each in kernels for group in (*each.shortlists, *dict(each.refusals))}
    numbered = _numbered(sorted(groups, key=group_order))
    extensions = sorted({name for kernel in kernels for name in kernel.plan.extensions})
    text_numbers = _numbered(rewritten)
    drivers = sorted({name for each in kernels for it in each.recipes for name in it.drivers})
    tables = [KernelTables(each, numbered, extensions, drivers, text_numbers) for each in kernels]
    context = {
        "tunesmith": __version__,
        "namespace": namespace,
        "pieces": pieces,
        "sources": list(zip(embedded, indices, strict=False)),
        "rewritten": list(zip(rewritten.values(), indices[len(embedded) :], strict=True)),
        "source_index": _numbered(kernel.key for kernel in embedded),
        "capacities": _capacities(tables),
        "spellings": spelling_tables(aliases),
        "extensions": extensions,
        "drivers": drivers,
        "groups": numbered,
        "tables": tables,
        "recordings": sorted(_recordings(kernels)),
        "criteria": {name.lower(): it for name, it in vars(criteria).items() if name.isupper()},
        "provenance": Provenance(defaults),
    }

    def render(template: str, **more: str) -> str:
        return _TEMPLATES.get_template(f"{template}.j2").render(context | more)

    generated = {name: render(f"{name}.hpp") for name in _GENERATED}
    files = {
        f"include/{namespace}/{each.header}.hpp": render(
            "frame.hpp", purpose=_HEADERS[each.header], **each._asdict()
        )
        for each in join_headers(_HEADERS, generated)
    }
    files[f"cmake/{namespace}Config.cmake"] = render("config.cmake")
    files[f"python/{namespace}.py"] = render("module.py")
    for name, text in files.items():
        (results / name).parent.mkdir(parents=True, exist_ok=True)
        (results / name).write_bytes(text.encode())
    tuned = sum(1 for kernel in kernels if kernel.version)
    logger.info("embedded %d kernels; %d have tuned entries", len(embedded), tuned)


def _numbered(items: Iterable[_Item]) -> dict[_Item, int]:
    return {item: number for number, item in enumerate(items)}


def _recordings(kernels: Sequence[CatalogKernel]) -> Iterator[tuple[str, str, int]]:
    """A program's key, a kernel's name, and the number of its tables."""
    for number, kernel in enumerate(kernels):
        if kernel.problem and (recorded := kernel.problem.spec.recorded):
            yield from ((key, kernel.problem.spec.kernel, number) for key in recorded.programs)


def _capacities(tables: Sequence[KernelTables]) -> dict[str, int]:
    """C++ has no empty arrays."""
    needs = [each.capacities for each in tables]
    lengths = {
        name: max([1, *(getattr(each, name) for each in needs)]) for name in Capacities._fields
    }
    return lengths | {"page_length": PAGE_LENGTH}


def _templates() -> Environment:
    environment = Environment(
        loader=PackageLoader(__package__),
        undefined=StrictUndefined,
        trim_blocks=True,
        keep_trailing_newline=True,
    )
    environment.filters |= {
        "ascii": ascii,
        "comment": comment,
        "literal": literal,
        "view": view,
        "prefixed": lambda items, prefix: [f"{prefix}{item}" for item in items],
    }
    environment.globals |= {"module_code": module_code, "table_of": table_of}
    return environment


# The workflow imports this module while it plans, which takes this work off its critical path.
_TEMPLATES = _templates()
for _name in _TEMPLATES.list_templates():
    _TEMPLATES.get_template(_name)
module_code()
