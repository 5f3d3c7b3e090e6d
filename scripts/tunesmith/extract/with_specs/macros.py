"""What a spec tells the compiler, apart from its `defines`."""

from tunesmith.build_options import defined_by
from tunesmith.specs.signature import SCALAR_TYPES
from tunesmith.specs.spec import Spec


def varying_macros(spec: Spec) -> dict[str, tuple[str, ...]]:
    """Those that each build is given, with all their values. The baseline's is first."""
    macros = {
        name: tuple(str(value) for value in (spec.baseline[name], *values))
        for name, values in spec.parameters.items()
    }
    sizes = [spec.size_macros_at(size) for size in spec.sizes or ({},)]
    macros |= {name: tuple(each[name] for each in sizes) for name in spec.size_macros}
    return macros | _varying_in_options(spec)


def _varying_in_options(spec: Spec) -> dict[str, tuple[str, ...]]:
    """As in `-DWIDTH=$W`."""
    changes = [{name: value} for name in spec.option_parameters for value in spec.parameters[name]]
    first, *others = (defined_by(spec.options_with(spec.baseline | c)) for c in [{}, *changes])
    return {
        name: (value, *(each[name] for each in others if name in each))
        for name, value in first.items()
        if any(each.get(name) != value for each in others)
    }


def named_types(spec: Spec) -> tuple[str, ...]:
    """The `type`s of its arguments that only the code can explain."""
    names = {each.type for each in spec.arguments.values() if each.type} - spec.parameters.keys()
    return tuple(sorted(name for name in names if name.rstrip("0123456789") not in SCALAR_TYPES))
