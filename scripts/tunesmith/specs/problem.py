"""A kernel with a complete spec: all that is needed to build, launch and check it."""

import re
import string
from collections.abc import Mapping, Sequence
from functools import cached_property
from typing import Any

from pydantic import Field

from tunesmith.digests import digest
from tunesmith.errors import TunesmithError
from tunesmith.expressions import Value
from tunesmith.specs.kernel import Kernel
from tunesmith.specs.replacement import is_replacement_parameter
from tunesmith.specs.rewriting import NEUTRAL, WORK_GROUP
from tunesmith.specs.signature import SCALAR_TYPES
from tunesmith.specs.spec import Launch, Size, Spec
from tunesmith.specs.user_files import UserFile
from tunesmith.specs.values import macro_text

# These choose which configurations are measured or shown, and change no measurement.
_NOT_IN_VERSION = {
    "file",
    "program",
    "device_defines",
    "clblast",
    "rewrites",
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
    # Found just before tuning, and never stored: the buffers whose values may become an index or a
    # loop's bound (None: unknown), and the kinds of other data on which each trial is also checked.
    steering: tuple[str, ...] | None = Field(None, exclude=True)
    trial_data: tuple[str, ...] = Field((), exclude=True)
    looping: tuple[str, ...] | None = Field(
        None, exclude=True
    )  # of `steering`: those that end loops

    @cached_property
    def launches(self) -> tuple[Launch, ...]:
        spec = self.spec
        if spec.launches:
            return spec.launches
        extents = {"global": spec.global_size, "local": spec.local_size, "offset": spec.offset}
        return (Launch.model_validate({"kernel": spec.kernel, **extents}),)

    @cached_property
    def original_parameters(self) -> frozenset[str]:
        """All but those that choose and configure a replacement."""
        added = filter(
            is_replacement_parameter, self.spec.parameters if self.spec.replacements else ()
        )
        return frozenset(self.spec.parameters.keys() - {*added})

    @cached_property
    def macros(self) -> tuple[str, ...]:
        """The parameters that the compiler sees. The others only shape the launch."""
        if self.inferred:
            return ()
        words = set(re.findall(r"\w+", self.code))
        pasted = "##" in self.code  # pasting can spell a name that the text never shows
        if pasted:
            words |= self.spec.parameters.keys() - {*self.spec.option_parameters}
        if self.spec.rewriting:
            words -= NEUTRAL.keys()
        if self.spec.recorded:
            words -= {*WORK_GROUP}
        words &= self.original_parameters
        return tuple(sorted(words & self.spec.parameters.keys()))

    @cached_property
    def non_uniform(self) -> bool:
        """Whether its language lets a grid be no multiple of the work-group, if a device does."""
        options = " ".join(self.spec.options)
        is_modern = re.search(r"-cl-std=(CL[23]\.|CLC\+\+)", options, re.IGNORECASE)
        return bool(is_modern) and "-cl-uniform-work-group-size" not in options

    @cached_property
    def input_parameters(self) -> frozenset[str]:
        """Those that may change the length or layout of the caller's buffers, or the results."""
        spec, named = self.spec, set[str]()
        signatures = self.signatures.values()
        local = {p.name for each in signatures for p in each.parameters if p.kind == "local"}
        local |= {str(e) for each in self.launches for k, e in each.arguments.items() if k in local}
        shared = [a for name, a in spec.arguments.items() if not a.scratch and name not in local]
        named.update(*(each.count.names for each in shared if each.count))
        for file in (spec.reference, *(each.fill for each in shared)):
            if isinstance(file, UserFile) and file.function:
                named.update(spec.parameters if file.takes is None else file.takes)
        return frozenset(named & spec.parameters.keys())

    @cached_property
    def varying_types(self) -> dict[str, str]:
        """The arguments whose scalar type is a parameter, each with that parameter."""
        spec, found = self.spec, dict[str, str]()
        typedefs = re.findall(r"typedef\s+(\w+)\s+(\w+)\s*;", self.code)
        for name, values in spec.parameters.items():
            scalars = {str(each).rstrip(string.digits) for each in values if isinstance(each, str)}
            if len(scalars) < 2 or scalars.isdisjoint(SCALAR_TYPES):
                continue
            spellings = "|".join([name, *(new for old, new in typedefs if old == name)])
            declaration = rf"\b(?:{spellings})\b[^,]*?(\w+)\s*(?:,|$)"
            for entry in spec.entry_points:
                for listed in re.findall(rf"\bvoid\s+{entry}\s*\(([^{{;]*)\)", self.code):
                    found |= dict.fromkeys(re.findall(declaration, listed), name)
        return found

    @property
    def has_given_inputs(self) -> bool:
        """Whether a recording or an array fills a buffer, where we would choose random values."""
        arguments = self.spec.arguments.values()
        return bool(self.spec.recorded) or any(each.holds_an_array for each in arguments)

    def has_inputs_at(self, size: Mapping[str, int]) -> bool:
        """Recordings and arrays give inputs only for the sizes that they were made for."""
        spec = self.spec
        if spec.recorded:
            return spec.recorded.launch_at(size) is not None
        for argument in spec.arguments.values():
            extents = argument.shape or (argument.count,)
            is_constant = all(extent and not extent.names for extent in extents)
            if argument.fill_at(size) is None:
                return False
            if argument.holds_an_array and not is_constant and size not in spec.sizes:
                return False
        return True

    def amended(self, **changes: object) -> "Problem":
        """With other values in its spec. `model_copy` would keep what is cached."""
        fields = {name: getattr(self, name) for name in Problem.model_fields}
        return Problem(**fields | {"spec": self.spec.model_copy(update=changes)})

    def macro_values(
        self, parameters: Mapping[str, Value], size: Mapping[str, int] | None = None
    ) -> dict[str, str]:
        """`size` may be left out unless the spec has `size_macros`."""
        values = {name: macro_text(parameters[name]) for name in self.macros}
        return values | self.spec.size_macros_at(size or {})

    def build_options(
        self, parameters: Mapping[str, Value], size: Mapping[str, int] | None = None
    ) -> str:
        defines = (f"-D{name}={text}" for name, text in self.macro_values(parameters, size).items())
        return " ".join([*self.spec.options_with(parameters), *defines])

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
    if isinstance(value, list):
        return [*map(_without_paths, value)]
    if not isinstance(value, dict):
        return value
    if isinstance(value.get("digest"), str) and "path" in value:
        return [value["digest"], value.get("function")]
    return {key: _without_paths(item) for key, item in value.items()}
