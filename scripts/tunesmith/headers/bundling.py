"""Copy definitions of this library, and all that they use, into one module that stands alone."""

import ast
from collections import defaultdict
from functools import cache
from graphlib import TopologicalSorter
from pathlib import Path
from typing import NamedTuple

_PACKAGES = Path(__file__).parents[2]


class _Import(NamedTuple):
    module: str
    name: str  # empty for the module itself
    alias: str | None


class _ParsedModule(NamedTuple):
    lines: list[str]
    definitions: dict[str, ast.stmt]
    imports: dict[str, _Import]


def bundle(*roots: str) -> str:
    """The module's text, for names such as `tunesmith.headers.choosing.choose`."""
    taken: dict[str, dict[str, ast.stmt]] = defaultdict(dict)
    needs: dict[str, dict[str, None]] = defaultdict(dict)
    foreign: set[_Import] = set()

    def take(module: str, name: str) -> None:
        parsed = _parse(module)
        if imported := parsed.imports.get(name):
            if imported.module.startswith("tunesmith"):
                needs[module][imported.module] = None
                take(imported.module, imported.name)
            else:
                foreign.add(imported)
        elif name in parsed.definitions and name not in taken[module]:
            if other := next((each for each in taken if name in taken[each]), None):
                raise ValueError(f"{module} and {other} both define `{name}`")
            statement = taken[module][name] = parsed.definitions[name]
            for used in _names_in(statement):
                take(module, used)

    for root in roots:
        module, _, name = root.rpartition(".")
        take(module, name)
    order = TopologicalSorter({each: needs[each] for each in taken}).static_order()
    texts = (_text_of(module, [*taken[module].values()]) for module in order if taken[module])
    return "\n\n\n".join([_import_lines(foreign), *texts])


@cache
def _parse(module: str) -> _ParsedModule:
    place = _PACKAGES.joinpath(*module.split("."))
    text = (place / "__init__.py" if place.is_dir() else place.with_suffix(".py")).read_text(
        "utf-8"
    )
    parsed = _ParsedModule(text.splitlines(), {}, {})
    for statement in ast.parse(text).body:
        match statement:
            case ast.Import(names=names):
                for it in names:
                    parsed.imports[it.asname or it.name] = _Import(it.name, "", it.asname)
            case ast.ImportFrom(module=str(origin), names=names):
                for it in names:
                    parsed.imports[it.asname or it.name] = _Import(origin, it.name, it.asname)
            case ast.FunctionDef(name=name) | ast.ClassDef(name=name):
                parsed.definitions[name] = statement
            case ast.Assign(targets=[target]) | ast.AnnAssign(target=target):
                parsed.definitions.update(dict.fromkeys(_names_in(target), statement))
    return parsed


def _names_in(node: ast.AST) -> list[str]:
    return [*dict.fromkeys(each.id for each in ast.walk(node) if isinstance(each, ast.Name))]


def _text_of(module: str, statements: list[ast.stmt]) -> str:
    lines, parts = _parse(module).lines, []
    for it in sorted(set(statements), key=lambda each: each.lineno):
        first = min(each.lineno for each in (it, *getattr(it, "decorator_list", ())))
        parts.append("\n".join(lines[first - 1 : it.end_lineno]))
    return f"# From {module}\n\n" + "\n\n\n".join(parts)


def _import_lines(imports: set[_Import]) -> str:
    def line(it: _Import) -> str:
        plain = f"from {it.module} import {it.name}" if it.name else f"import {it.module}"
        return f"{plain} as {it.alias}" if it.alias else plain

    return "\n".join(sorted(map(line, imports)))
