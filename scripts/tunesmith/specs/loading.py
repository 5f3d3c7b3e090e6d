"""Read a spec file, and check all that can be checked without its kernel."""

from pathlib import Path

from tunesmith.documents import read_yaml, validate
from tunesmith.errors import InputError
from tunesmith.specs.space import EmptySpaceError, Space
from tunesmith.specs.spec import Spec

SPEC_SUFFIXES = (".tune.yaml", ".tune.yml")


def load_spec(path: Path) -> Spec:
    return spec_from(read_yaml(path), path)


def spec_from(data: object, path: Path) -> Spec:
    """The spec that `path` holds as `data`, with a whole baseline."""
    spec = validate(Spec, data, path)
    sizes, constraints = spec.sizes or ({},), spec.constraints_on(None)
    for size in sizes:
        try:
            Space(spec.parameters, constraints, size).first()
        except EmptySpaceError as error:
            where = f" at size {size}" if size else ""
            raise InputError(path, f"constraints{where}: {error}") from None
    choices = spec.parameters | {name: (value,) for name, value in spec.baseline.items()}
    conflicts = []
    for size in sizes:  # at a size that it does not suit, another stands in
        space = Space(choices, constraints, size)
        try:
            return spec.model_copy(update={"baseline": space.parameters_of(space.first())})
        except EmptySpaceError as error:
            conflicts.append(error)
    raise InputError(path, f"baseline: {conflicts[0]}")
