"""The keys of a `.tune.yaml` file."""

import re
from collections.abc import Iterator, Mapping
from string import Template
from typing import Annotated, Any, Literal, Self

from pydantic import (
    AfterValidator,
    BeforeValidator,
    Field,
    PlainSerializer,
    PlainValidator,
    ValidationInfo,
    field_validator,
    model_validator,
)

from tunesmith.devices.identity import Limits
from tunesmith.documents import AnyCase, Internal, Model
from tunesmith.expressions import LIMIT, Expression, Value
from tunesmith.specs.device_limits import names_a_limit, with_limits
from tunesmith.specs.recorded import Recorded
from tunesmith.specs.replacement import Replacement
from tunesmith.specs.rewriting import Rewriting
from tunesmith.specs.user_files import (
    ArraysBySize,
    UserFile,
    UserFunction,
    user_file,
    with_arrays_by_size,
)
from tunesmith.specs.values import ParameterValue, Values


def _identifier(name: str) -> str:
    if not re.fullmatch(r"[A-Za-z_]\w*", name, re.ASCII):
        remedy = "put a space after the colon" if ":" in name else "use letters, digits and `_`"
        raise ValueError(f"`{name}` is not a C identifier; {remedy}")
    return name


def _listed(value: object) -> object:
    return [value] if isinstance(value, int | str) else value


def _macro_text(value: object) -> str:
    text = "" if value is None else str(int(value) if isinstance(value, bool) else value)
    if isinstance(value, list | dict) or "\n" in text or "\r" in text or text.endswith("\\"):
        raise ValueError("a macro's value is one line of text")
    return text


def _scalar_value(value: Any) -> Expression | float | tuple[int | float, ...]:
    if hasattr(value, "tolist"):  # from NumPy
        value = value.tolist()
    if isinstance(value, list | tuple):
        return tuple(_numbers(value))
    if isinstance(value, float):
        return float(value)
    if re.fullmatch(r"[-+]?(\d+\.\d*|\.\d+|\d+(?=[eE]))([eE][-+]?\d+)?[fF]?", str(value)):
        return float(str(value).rstrip("fF"))
    if isinstance(value, int) and not isinstance(value, bool):
        return Expression(str(int(value))) if abs(value) < LIMIT else (int(value),)
    return value if isinstance(value, Expression) else Expression(str(value))


def _numbers(members: Any) -> Iterator[int | float]:
    """A struct's value may be nested as the struct is."""
    if hasattr(members, "tolist"):
        members = members.tolist()
    if isinstance(members, list | tuple):
        for member in members:
            yield from _numbers(member)
    elif isinstance(members, int | float):
        yield int(members) if isinstance(members, int) else float(members)
    else:
        raise ValueError(f"list the members as numbers, in their order; not {members!r:.40}")


def _self_named(value: object) -> object:
    names = _listed(value)
    return {str(name): name for name in names} if isinstance(names, list | tuple) else value


Listed = BeforeValidator(_listed)  # a single value stands for a list of one
Identifier = Annotated[str, AfterValidator(_identifier)]
Integer = Annotated[int, Field(gt=-LIMIT, lt=LIMIT)]
Size = dict[Identifier, Integer]
MacroText = Annotated[str, BeforeValidator(_macro_text)]
Defines = dict[Identifier, MacroText]
Extents = Annotated[tuple[Expression, ...], Listed, Field(min_length=1, max_length=3)]
ScalarValue = Annotated[
    Expression | float | tuple[int | float, ...],
    PlainValidator(_scalar_value),
    PlainSerializer(lambda value: str(value) if isinstance(value, Expression) else value),
]
Fill = Annotated[
    Literal["random", "zeros", "ones", "index"] | int | float | UserFile | ArraysBySize,
    BeforeValidator(user_file),
]


class Argument(Model):
    """How to make one kernel argument. Whatever is absent is inferred."""

    count: Expression | None = None  # elements of a buffer or of a __local array
    type: Identifier | None = None  # what `count` counts: a scalar or vector type, or a typedef
    value: ScalarValue | None = None
    fill: Fill = "random"
    range: tuple[float, float] | None = None  # of a random fill, the upper end excluded
    scratch: bool = False  # neither an input nor a result
    shape: Extents | None = None  # of an image
    format: str | None = None  # of an image, such as RGBA/FLOAT
    same_as: Annotated[str | None, Internal] = None  # set where one array is passed for both

    @model_validator(mode="before")
    @classmethod
    def _from_value(cls, given: object) -> object:
        return {"value": given} if isinstance(given, int | float | str | list) else given

    @property
    def holds_an_array(self) -> bool:
        """Then it needs no count."""
        fill = self.fill
        return isinstance(fill, ArraysBySize) or (isinstance(fill, UserFile) and not fill.function)

    def fill_at(self, values: Mapping[str, Value]) -> str | float | UserFile | None:
        """None where there is an array for other sizes only."""
        return self.fill.at(values) if isinstance(self.fill, ArraysBySize) else self.fill


class Launch(Model):
    kernel: Identifier
    global_size: Extents = Field(alias="global")
    local_size: Extents | None = Field(None, alias="local")  # absent or 0: the driver chooses
    offset: Extents | None = None
    # For parameters not named as the spec's arguments are: an argument's name, or an expression.
    arguments: dict[Identifier, Expression] = {}


class Tolerance(Model):
    relative: float | None = Field(None, ge=0)
    absolute: float | None = Field(None, ge=0)


class Variant(Model):
    defines: Defines = {}
    options: Annotated[tuple[str, ...], Listed] = ()  # added to the spec's own
    requires: Annotated[tuple[str, ...], Listed] = ()  # OpenCL extensions
    tolerance: Tolerance | None = None


class ClblastEntry(Model):
    """Where the CLBlast export files a kernel's results."""

    family: str | None = None
    precision: Annotated[str, BeforeValidator(str)] | None = None


class SpecKeys(Model):
    """Each is valid by itself. A `Spec` is also checked as a whole."""

    kernel: Identifier
    file: str | None = None  # the end of the path of the file that defines the kernel
    program: Annotated[tuple[str, ...], Listed] = ()  # or the files that the host joins, in order
    parameters: dict[Identifier, Values] = {}
    baseline: dict[Identifier, ParameterValue] = {}
    constraints: Annotated[tuple[Expression, ...], Listed] = ()
    sizes: tuple[Size, ...] = ()
    global_size: Extents | None = Field(None, alias="global")
    local_size: Extents | None = Field(None, alias="local")
    offset: Extents | None = None
    launches: tuple[Launch, ...] = ()
    arguments: dict[Identifier, Argument] = {}
    local_memory: Expression | None = None  # bytes; lets a configuration be dropped unbuilt
    defines: Defines = {}
    device_defines: dict[str, Defines] = {}  # by a condition on the device
    size_macros: Annotated[dict[Identifier, Expression], BeforeValidator(_self_named)] = {}
    options: Annotated[tuple[str, ...], Listed] = ()  # `$NAME` stands for a parameter's value
    variants: dict[Identifier, Variant] = {}
    requires: Annotated[tuple[str, ...], Listed] = ()
    reference: UserFunction | None = None
    compare: UserFunction | None = None
    tolerance: Tolerance = Tolerance()
    screen: bool = False  # it holds guesses, so a CPU device runs it before any other does
    caches: Annotated[Literal["warm", "cold"], AnyCase] | None = None  # what a timed launch finds
    flops: Expression | None = None
    bytes: Expression | None = None
    rewrites: bool | None = None  # whether to offer them; absent: as the config says
    rewriting: Annotated[Rewriting | None, Internal] = None  # set when they are offered
    clblast: ClblastEntry | None = None
    replacements: Annotated[tuple[Replacement, ...], Internal] = ()  # set from their files
    recorded: Annotated[Recorded | None, Internal] = None  # set from a recording

    @property
    def entry_points(self) -> tuple[str, ...]:
        """The kernel functions that it launches."""
        return tuple(dict.fromkeys(launch.kernel for launch in self.launches)) or (self.kernel,)

    @property
    def size_names(self) -> tuple[str, ...]:
        return tuple(self.sizes[0]) if self.sizes else ()

    @property
    def option_parameters(self) -> tuple[str, ...]:
        """The parameters that stand in the build options."""
        named = Template(" ".join(self.options)).get_identifiers()
        return tuple(sorted(self.parameters.keys() & named))

    @property
    def is_bit_for_bit(self) -> bool:
        """A recorded program's results stay exactly as they are, unless its user says otherwise."""
        is_lenient = self.reference or self.compare or self.tolerance != Tolerance()
        return bool(self.recorded) and not is_lenient

    def for_variant(self, name: str) -> Self:
        """This spec with one of its variants folded in."""
        variant = self.variants[name]
        return self.model_copy(
            update={
                "defines": self.defines | variant.defines,
                "options": self.options + variant.options,
                "requires": self.requires + variant.requires,
                "tolerance": variant.tolerance or self.tolerance,
                "variants": {},
            }
        )

    def constraints_on(self, limits: Limits | None) -> tuple[Expression, ...]:
        """Over parameters and sizes alone. For an unknown device, those that name no limit."""
        if limits is None:
            return tuple(each for each in self.constraints if not names_a_limit(each))
        return tuple(with_limits(e, limits) if names_a_limit(e) else e for e in self.constraints)

    def options_with(self, parameters: Mapping[str, Value]) -> tuple[str, ...]:
        """The build options, with a parameter's value for each `$NAME`."""
        filled = (Template(option).safe_substitute(parameters) for option in self.options)
        return tuple(filter(None, filled)) if self.option_parameters else self.options

    def size_macros_at(self, size: Mapping[str, int]) -> dict[str, str]:
        return {name: str(each.value(size)) for name, each in sorted(self.size_macros.items())}

    @field_validator("arguments", mode="before")
    @classmethod
    def _with_arrays_by_size(cls, arguments: Any, info: ValidationInfo) -> Any:
        if not isinstance(arguments, dict) or "sizes" not in info.data:
            return arguments
        return {
            name: with_arrays_by_size(name, argument, info.data["sizes"])
            for name, argument in arguments.items()
        }
