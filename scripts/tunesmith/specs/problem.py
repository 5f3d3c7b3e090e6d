"""A kernel with a complete spec: all that is needed to build, launch and check it."""

import re
from collections.abc import Mapping, Sequence
from functools import cached_property
from typing import Any

from tunesmith.digests import digest
from tunesmith.errors import TunesmithError
from tunesmith.specs.kernel import Kernel
from tunesmith.specs.spec import Launch, Size, Spec

# These choose which configurations are measured or shown, and change no measurement.
_NOT_IN_VERSION = {
    "file",
    "parameters",
    "baseline",
    "constraints",
    "sizes",
    "local_memory",
    "requires",
    "screen",
    "flops",
    "bytes",
    "recorded",
}


class Problem(Kernel):
    spec: Spec
    inferred: bool = False  # no spec was written: only the work-group size is tuned
    guessed: tuple[str, ...] = ()  # the arguments whose count, shape or value no spec gave

    @cached_property
    def launches(self) -> tuple[Launch, ...]:
        spec = self.spec
        if spec.launches:
            return spec.launches
        extents = {"global": spec.global_size, "local": spec.local_size}
        return (Launch.model_validate({"kernel": spec.kernel, **extents}),)

    @cached_property
    def macros(self) -> tuple[str, ...]:
        """The parameters that the compiler sees. The others only shape the launch."""
        if self.inferred:
            return ()
        words = set(re.findall(r"\w+", self.code))
        pasted = "##" in self.code  # pasting can spell a name that the text never shows
        return tuple(name for name in sorted(self.spec.parameters) if pasted or name in words)

    def amended(self, **changes: object) -> "Problem":
        """With other values in its spec. `model_copy` would keep what is cached."""
        fields = {name: getattr(self, name) for name in Problem.model_fields}
        return Problem(**fields | {"spec": self.spec.model_copy(update=changes)})

    def build_options(self, parameters: Mapping[str, int]) -> str:
        defines = (f"-D{name}={parameters[name]}" for name in self.macros)
        return " ".join([*self.spec.options, *defines])

    @cached_property
    def version(self) -> str:
        """Covers all that can change a trial's outcome, but size, configuration and device."""
        spec = self.spec.model_dump(mode="json", exclude=_NOT_IN_VERSION, exclude_defaults=True)
        if self.spec.recorded:
            spec["recorded"] = self.spec.recorded.inputs
        answer = None if self.spec.reference else self.spec.baseline
        return digest([self.code, _without_paths(spec), sorted(self.spec.parameters), answer])


def with_sizes(spec: Spec, sizes: Sequence[Size] | None) -> Spec:
    """With the config's sizes in place of its own, if there are any."""
    if any(size.keys() != {*spec.size_names} for size in sizes or ()):
        raise TunesmithError(
            f"config: tune.kernels.{spec.kernel}.sizes: give each size the names that this "
            f"kernel's sizes have ({', '.join(spec.size_names)})"
        )
    ordered = tuple({name: size[name] for name in spec.size_names} for size in sizes or ())
    return spec.model_copy(update={"sizes": ordered or spec.sizes or ({},)})


def _without_paths(value: Any) -> Any:
    """A user's file counts by its content, wherever it lies."""
    if not isinstance(value, dict):
        return value
    if isinstance(value.get("digest"), str) and "path" in value:
        return [value["digest"], value.get("function")]
    return {key: _without_paths(item) for key, item in value.items()}
