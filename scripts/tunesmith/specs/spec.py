"""The schema of a `.tune.yaml` file."""

import re
from collections.abc import Iterator
from typing import Annotated, Any, Literal, Self

from pydantic import (
    AfterValidator,
    BeforeValidator,
    Field,
    PlainSerializer,
    PlainValidator,
    model_validator,
)

from tunesmith.documents import Model, suggestion
from tunesmith.expressions import LIMIT, Expression
from tunesmith.specs.recorded import Recorded
from tunesmith.specs.signature import SCALAR_TYPES
from tunesmith.specs.user_files import UserFile, UserFunction, user_file


def _identifier(name: str) -> str:
    if not re.fullmatch(r"[A-Za-z_]\w*", name, re.ASCII):
        raise ValueError(f"`{name}` is not a C identifier; use letters, digits and underscores")
    return name


def _listed(value: object) -> object:
    return [value] if isinstance(value, int | str) else value


def _macro_text(value: object) -> str:
    text = "" if value is None else str(int(value) if isinstance(value, bool) else value)
    if isinstance(value, list | dict) or "\n" in text or "\r" in text or text.endswith("\\"):
        raise ValueError("a macro's value is one line of text")
    return text


def _scalar_value(value: Any) -> Expression | float | tuple[float, ...]:
    if isinstance(value, list | tuple) and all(isinstance(lane, int | float) for lane in value):
        return tuple(value)
    # YAML takes `1e-3` for text.
    if isinstance(value, float) or re.fullmatch(r"[-+]?\d*\.?\d+[eE][-+]?\d+", str(value)):
        return float(value)
    return value if isinstance(value, Expression) else Expression(str(value))


def _scalar_type(name: str) -> str:
    if name not in SCALAR_TYPES:
        raise ValueError(f"`{name}` is no OpenCL scalar type; {suggestion(name, [*SCALAR_TYPES])}")
    return name


Listed = BeforeValidator(_listed)  # a single value stands for a list of one
Identifier = Annotated[str, AfterValidator(_identifier)]
Integer = Annotated[int, Field(gt=-LIMIT, lt=LIMIT)]
Size = dict[Identifier, Integer]
MacroText = Annotated[str, BeforeValidator(_macro_text)]
Defines = dict[Identifier, MacroText]
Values = Annotated[
    tuple[Integer, ...],
    Listed,
    Field(min_length=1),
    AfterValidator(lambda values: tuple(dict.fromkeys(values))),
]
Extents = Annotated[tuple[Expression, ...], Listed, Field(min_length=1, max_length=3)]
ScalarValue = Annotated[
    Expression | float | tuple[float, ...],
    PlainValidator(_scalar_value),
    PlainSerializer(lambda value: str(value) if isinstance(value, Expression) else value),
]
Fill = Annotated[
    Literal["random", "zeros", "ones", "index"] | int | float | UserFile, BeforeValidator(user_file)
]


class Argument(Model):
    """How to make one kernel argument. Whatever is absent is inferred."""

    count: Expression | None = None  # elements of a buffer or of a __local array
    type: Annotated[str, AfterValidator(_scalar_type)] | None = None  # what `count` counts
    value: ScalarValue | None = None
    fill: Fill = "random"
    range: tuple[float, float] | None = None  # of a random fill, the upper end excluded
    scratch: bool = False  # not checked, and its count may depend on the parameters
    shape: Extents | None = None  # of an image
    format: str | None = None  # of an image, such as RGBA/FLOAT


class Launch(Model):
    kernel: Identifier
    global_size: Extents = Field(alias="global")
    local_size: Extents | None = Field(None, alias="local")  # absent or 0: the driver chooses
    # For parameters not named as the spec's arguments are: an argument's name, or an expression.
    arguments: dict[Identifier, Expression] = {}


class Tolerance(Model):
    relative: float | None = Field(None, ge=0)
    absolute: float | None = Field(None, ge=0)


class Variant(Model):
    defines: Defines = {}
    requires: Annotated[tuple[str, ...], Listed] = ()  # OpenCL extensions
    tolerance: Tolerance | None = None


class Spec(Model):
    kernel: Identifier
    file: str | None = None  # the end of the path of the file that defines the kernel
    parameters: dict[Identifier, Values] = {}
    baseline: dict[Identifier, Integer] = {}
    constraints: Annotated[tuple[Expression, ...], Listed] = ()
    sizes: tuple[Size, ...] = ()
    global_size: Extents | None = Field(None, alias="global")
    local_size: Extents | None = Field(None, alias="local")
    launches: tuple[Launch, ...] = ()
    arguments: dict[Identifier, Argument] = {}
    local_memory: Expression | None = None  # bytes; lets a configuration be dropped unbuilt
    defines: Defines = {}
    options: Annotated[tuple[str, ...], Listed] = ()
    variants: dict[Identifier, Variant] = {}
    requires: Annotated[tuple[str, ...], Listed] = ()
    reference: UserFunction | None = None
    compare: UserFunction | None = None
    tolerance: Tolerance = Tolerance()
    screen: bool = False  # it holds guesses, so a CPU device runs it before any other does
    flops: Expression | None = None
    bytes: Expression | None = None
    recorded: Recorded | None = None  # set from a recording, never by a user

    @property
    def entry_points(self) -> tuple[str, ...]:
        """The kernel functions that it launches."""
        return tuple(dict.fromkeys(launch.kernel for launch in self.launches)) or (self.kernel,)

    @property
    def size_names(self) -> tuple[str, ...]:
        return tuple(self.sizes[0]) if self.sizes else ()

    def for_variant(self, name: str) -> Self:
        """This spec with one of its variants folded in."""
        variant = self.variants[name]
        return self.model_copy(
            update={
                "defines": self.defines | variant.defines,
                "requires": self.requires + variant.requires,
                "tolerance": variant.tolerance or self.tolerance,
                "variants": {},
            }
        )

    @model_validator(mode="after")
    def _is_consistent(self) -> Self:
        mistakes = [*self._shape_mistakes(), *self._name_mistakes()]
        if mistakes:
            raise ValueError("; ".join(mistakes))
        return self

    def _shape_mistakes(self) -> Iterator[str]:
        if self.launches and (self.global_size or self.local_size):
            yield "launches: each launch has its own `global` and `local`; remove the outer ones"
        for where, launch in [("local", self), *(("launches", each) for each in self.launches)]:
            assert isinstance(launch, Spec | Launch)
            outer, inner = launch.global_size, launch.local_size
            if outer and inner and len(outer) != len(inner):
                yield f"{where}: give `local` {len(outer)} dimensions, as many as `global` has"
        forms = [self.defines | variant.defines for variant in self.variants.values()]
        for index, name in enumerate(self.variants):
            if forms[index] in forms[:index]:
                yield f"variants.{name}: is the same kernel as another; give it its own `defines`"
        for index, size in enumerate(self.sizes):
            if size.keys() != self.sizes[0].keys():
                yield f"sizes.{index}: give every size the same names ({', '.join(self.sizes[0])})"

    def _name_mistakes(self) -> Iterator[str]:
        for name in self.parameters.keys() & {*self.size_names, *self.defines}:
            yield f"parameters.{name}: is also a size or a define; rename one of them"
        for name in self.baseline.keys() - self.parameters.keys():
            yield f"baseline.{name}: is not a parameter; {suggestion(name, [*self.parameters])}"
        known = [*self.parameters, *self.size_names]
        for where, expression, allowed in self._expressions(known):
            for name in sorted(expression.names - {*allowed}):
                if name in self.parameters:
                    yield f"{where}: may depend on sizes only, not on the parameter `{name}`"
                elif not self.sizes:
                    yield f"{where}: `{name}` is no parameter or size; give it under `sizes`"
                else:
                    yield f"{where}: `{name}` is no parameter or size; {suggestion(name, allowed)}"

    def _expressions(self, known: list[str]) -> Iterator[tuple[str, Expression, list[str]]]:
        """Each expression, with its key and the names that it may use."""
        sizes = [*self.size_names]
        groups: list[tuple[str, tuple[object, ...] | None, list[str]]] = [
            ("constraints", self.constraints, known),
            ("global", self.global_size, known),
            ("local", self.local_size, known),
            ("local_memory", (self.local_memory,), known),
            ("flops", (self.flops,), sizes),
            ("bytes", (self.bytes,), sizes),
        ]
        for index, launch in enumerate(self.launches):
            extents = launch.global_size + (launch.local_size or ())
            bound = tuple(e for e in launch.arguments.values() if e.tree not in self.arguments)
            groups.append((f"launches.{index}", extents + bound, known))
        for name, argument in self.arguments.items():
            groups.append((f"arguments.{name}", (argument.count, argument.value), known))
            groups.append((f"arguments.{name}.shape", argument.shape, sizes))
        for where, candidates, allowed in groups:
            for candidate in candidates or ():
                if isinstance(candidate, Expression):
                    yield where, candidate, allowed
