"""The mistakes in a spec that no single key shows."""

import re
from collections.abc import Iterator

from tunesmith.build_options import definitions
from tunesmith.documents import suggestion
from tunesmith.expressions import Expression
from tunesmith.expressions.codes import is_integer
from tunesmith.expressions.comparisons import misuses
from tunesmith.specs.device_limits import DEVICE_LIMITS
from tunesmith.specs.keys import Launch, SpecKeys


def mistakes_in(spec: SpecKeys) -> Iterator[str]:
    yield from _shape_mistakes(spec)
    yield from _name_mistakes(spec)
    yield from _expression_mistakes(spec)


def _shape_mistakes(spec: SpecKeys) -> Iterator[str]:
    if spec.launches and (spec.global_size or spec.local_size or spec.offset):
        yield "launches: each launch has its own `global` and `local`; remove the outer ones"
    if spec.file and spec.program:
        yield "program: names every file of the program; remove `file`"
    if spec.offset and not spec.global_size and not spec.launches:
        yield "offset: needs `global` beside it"
    launches: list[SpecKeys | Launch] = [spec, *spec.launches]
    for launch in launches:
        grid = launch.global_size
        for key, extents in (("local", launch.local_size), ("offset", launch.offset)):
            if grid and extents and len(grid) != len(extents):
                where = key if launch is spec else "launches"
                yield f"{where}: give `{key}` {len(grid)} dimensions, as many as `global` has"
    forms = [(spec.defines | each.defines, each.options) for each in spec.variants.values()]
    for index, name in enumerate(spec.variants):
        if forms[index] in forms[:index]:
            remedy = "give it its own `defines` or `options`"
            yield f"variants.{name}: is the same kernel as another; {remedy}"
    for index, size in enumerate(spec.sizes):
        if size.keys() != spec.sizes[0].keys():
            yield f"sizes.{index}: give every size the same names ({', '.join(spec.sizes[0])})"


def _name_mistakes(spec: SpecKeys) -> Iterator[str]:
    defines = {*spec.defines, *(name for each in spec.variants.values() for name in each.defines)}
    for name in spec.parameters.keys() & {*spec.size_names, *spec.size_macros, *defines}:
        yield f"parameters.{name}: is also a size or a define; rename one of them"
    for name in spec.size_macros.keys() & defines:
        yield f"size_macros.{name}: is also a define; rename one of them"
    for name in spec.baseline.keys() - spec.parameters.keys():
        yield f"baseline.{name}: is not a parameter; {suggestion(name, [*spec.parameters])}"
    for name, argument in spec.arguments.items():
        if argument.type in spec.parameters:
            remedy = "give the scalar type that all its values share, or use `variants`"
            yield f"arguments.{name}.type: is a parameter, but the host must know it; {remedy}"
    options = [*spec.options, *(o for each in spec.variants.values() for o in each.options)]
    for name in re.findall(r"(?:^|\s)\$(\w+)", " ".join(options)):  # elsewhere `$` may be meant
        if name not in spec.parameters:
            yield f"options: `${name}` is no parameter; {suggestion(name, [*spec.parameters])}"
    for name in (each.name for each in definitions(options)):
        if name in spec.parameters or name in spec.size_macros:
            yield f"options: defines `{name}`, which is a parameter or a size macro; remove it"


def _expression_mistakes(spec: SpecKeys) -> Iterator[str]:
    choices = {
        name: (*values, spec.baseline.get(name, values[0]))
        for name, values in spec.parameters.items()
    }
    non_integers = {
        name: tuple(dict.fromkeys(values))
        for name, values in choices.items()
        if not all(map(is_integer, values))
    }
    for where, expression, allowed in expressions_of(spec):
        for name in sorted(expression.names - {*allowed}):
            if name in spec.parameters:
                yield f"{where}: may depend on sizes only, not on the parameter `{name}`"
            elif name in DEVICE_LIMITS:
                yield f"{where}: only `constraints` may name `{name}`"
            elif not spec.sizes and "." not in name:
                yield f"{where}: `{name}` is no parameter or size; give it under `sizes`"
            else:
                offered = [each for each in allowed if ("." in each) == ("." in name)]
                yield f"{where}: `{name}` is no parameter or size; {suggestion(name, offered)}"
        is_passed_as_it_is = where.endswith(".value") and isinstance(expression.tree, str)
        if not is_passed_as_it_is:
            for misuse in misuses(expression.tree, non_integers):
                yield f"{where}: in `{expression}`, {misuse}"


def expressions_of(spec: SpecKeys) -> Iterator[tuple[str, Expression, list[str]]]:
    """Each expression, with its key and the names that it may use."""
    sizes = [*spec.size_names]
    known = [*spec.parameters, *sizes]
    groups: list[tuple[str, tuple[object, ...] | None, list[str]]] = [
        ("constraints", spec.constraints, [*known, *DEVICE_LIMITS]),
        ("global", spec.global_size, known),
        ("local", spec.local_size, known),
        ("offset", spec.offset, known),
        ("local_memory", (spec.local_memory,), known),
        ("size_macros", tuple(spec.size_macros.values()), sizes),
        ("flops", (spec.flops,), sizes),
        ("bytes", (spec.bytes,), sizes),
    ]
    for index, launch in enumerate(spec.launches):
        extents = launch.global_size + (launch.local_size or ()) + (launch.offset or ())
        bound = tuple(e for e in launch.arguments.values() if e.tree not in spec.arguments)
        groups.append((f"launches.{index}", extents + bound, known))
    for name, argument in spec.arguments.items():
        groups.append((f"arguments.{name}.count", (argument.count,), known))
        groups.append((f"arguments.{name}.value", (argument.value,), known))
        groups.append((f"arguments.{name}.shape", argument.shape, sizes))
    for where, candidates, allowed in groups:
        for candidate in candidates or ():
            if isinstance(candidate, Expression):
                yield where, candidate, allowed
