"""Write the three headers and the CMake package."""

from collections.abc import Sequence
from pathlib import Path

from jinja2 import Environment, PackageLoader, StrictUndefined

from tunesmith import __version__
from tunesmith.cpp_literals import comment, encoded, literal, view
from tunesmith.headers.catalog import CatalogKernel, Group, read_catalog
from tunesmith.headers.joining import join_headers
from tunesmith.headers.pieces import share_pieces
from tunesmith.headers.provenance import Provenance
from tunesmith.headers.spellings import spelling_tables
from tunesmith.headers.tables import PAGE_LENGTH, KernelTables
from tunesmith.logs import logger
from tunesmith.settings.imports import Aliases

_LONGEST_INTEGER = 20
_HEADERS = {
    "kernels": "The text of each kernel, byte for byte as it was tuned.",
    "tuning": "The configuration for a device and a problem size.",
    "runtime": "Builds, caches, launches and tunes kernels through OpenCL 1.2 or later.",
}


def write_headers(
    defaults: Path, corpora: list[Path], results: Path, namespace: str, aliases: Aliases
) -> None:
    """Write `include/<namespace>/*.hpp` and `cmake/<namespace>Config.cmake` under `results`."""
    kernels = list(read_catalog(defaults, corpora).values())
    embedded = [kernel for kernel in kernels if kernel.code is not None]
    pieces, indices = share_pieces([encoded(kernel.code or "") for kernel in embedded])
    groups = sorted({group for each in kernels for group in each.shortlists}, key=Group.order)
    extensions = sorted({name for kernel in kernels for name in kernel.plan.extensions})
    tables = [KernelTables(kernel, groups, extensions) for kernel in kernels]
    context = {
        "tunesmith": __version__,
        "namespace": namespace,
        "pieces": pieces,
        "sources": list(zip(embedded, indices, strict=True)),
        "source_index": {kernel.key: index for index, kernel in enumerate(embedded)},
        "capacities": _capacities(kernels, tables),
        "spellings": spelling_tables(aliases),
        "extensions": extensions,
        "groups": groups,
        "tables": tables,
        "provenance": Provenance(defaults),
    }
    templates = _templates()

    def render(template: str, **more: str) -> str:
        return templates.get_template(f"{template}.j2").render(context | more)

    generated = {name: render(f"{name}.hpp") for name in ("kernels", "project", "tuning")}
    texts = {
        f"include/{namespace}/{each.header}.hpp": render(
            "frame.hpp", purpose=_HEADERS[each.header], **each._asdict()
        )
        for each in join_headers(_HEADERS, generated)
    }
    texts[f"cmake/{namespace}Config.cmake"] = render("config.cmake")
    for name, text in texts.items():
        (results / name).parent.mkdir(parents=True, exist_ok=True)
        (results / name).write_bytes(text.encode("ascii"))
    tuned = sum(1 for kernel in kernels if kernel.version)
    logger.info("embedded %d kernels; %d have tuned entries", len(embedded), tuned)


def _capacities(kernels: Sequence[CatalogKernel], tables: Sequence[KernelTables]) -> dict[str, int]:
    """The lengths of the fixed arrays that spare the lookup any allocation."""
    needs = {
        "page_length": [PAGE_LENGTH],
        "max_sizes": [len(kernel.plan.sizes) for kernel in kernels],
        "max_launches": [len(kernel.plan.steps) for kernel in kernels],
        "max_arguments": [len(kernel.plan.arguments) for kernel in kernels],
        "max_registers": [len(each.registers) for each in tables],
        "max_value_length": [_LONGEST_INTEGER, *(each.longest_value for each in tables)],
        "max_options_length": [each.longest_options for each in tables],
    }
    return {name: max([1, *values]) for name, values in needs.items()}


def _templates() -> Environment:
    environment = Environment(
        loader=PackageLoader(__package__),
        undefined=StrictUndefined,
        trim_blocks=True,
        keep_trailing_newline=True,
    )
    environment.filters |= {
        "comment": comment,
        "literal": literal,
        "view": view,
        "prefixed": lambda items, prefix: [f"{prefix}{item}" for item in items],
    }
    return environment
