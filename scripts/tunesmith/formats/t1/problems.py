"""T1 problem files, read as specs."""

from collections.abc import Callable
from pathlib import Path
from typing import Any, Literal, TypeVar

from pydantic import Field, FiniteFloat

from tunesmith.build_options import defined_by, read_options
from tunesmith.documents import MAX_DOCUMENT_BYTES
from tunesmith.errors import InputError, TunesmithError
from tunesmith.formats.json_files import JsonFile, Lenient, Location, parse_json
from tunesmith.formats.t1.expressions import Translator
from tunesmith.logs import logger
from tunesmith.specs.loading import spec_from
from tunesmith.specs.signature import SCALAR_TYPES
from tunesmith.specs.spec import Spec

T = TypeVar("T")

_SIZE_NAMES = "xyz"  # as for a Kernel Tuner cache, so that its results can be vouched for
_BLOCK_DEFAULTS = {"block_size_x": "256", "block_size_y": "1", "block_size_z": "1"}
_RELATIVE_FLOOR = 1e-4  # KTT's relative comparison passes any difference up to this
_OPENCL_OPTIONS = ("-cl-", "-w", "-Werror")
_ELEMENTS = {
    **{numpy: (scalar, 1) for scalar, numpy in SCALAR_TYPES.items() if "int" in numpy},
    **{
        f"{scalar}{lanes if lanes > 1 else ''}": (scalar, lanes)
        for scalar in ("half", "float", "double")
        for lanes in (1, 2, 4, 8, 16)
    },
}


class _Parameter(Lenient):
    Name: str
    Values: str | list[Any]
    Default: Any = None


class _Condition(Lenient):
    Expression: str


class _Space(Lenient):
    TuningParameters: list[_Parameter]
    Conditions: list[_Condition] = []


class _Extents(Lenient):
    X: str
    Y: str = "1"
    Z: str = "1"


class _Argument(Lenient):
    Name: str = ""
    Type: str = ""
    MemoryType: Literal["Scalar", "Vector", "Local", "Symbol"]
    Size: str | None = None
    TypeSize: int | None = None
    FillType: Literal["Constant", "Random"] = "Constant"
    FillValue: int | FiniteFloat = 0


class _Reference(Lenient):
    ValidationMethod: str = ""
    ValidationThreshold: float | None = None


class _Kernel(Lenient):
    Language: str = "OpenCL"
    KernelName: str
    KernelFile: str = ""
    CompilerOptions: list[str] = []
    GlobalSizeType: Literal["OpenCL", "CUDA", "Vulkan"] = "OpenCL"
    GlobalSize: _Extents
    LocalSize: _Extents
    ProblemSize: int | list[int] = Field([])
    GridDivX: list[str] = []
    GridDivY: list[str] = []
    GridDivZ: list[str] = []
    Arguments: list[_Argument] = []
    ReferenceArguments: list[_Reference] = []


class _Problem(Lenient):
    ConfigurationSpace: _Space
    KernelSpecification: _Kernel


def load_t1(path: Path) -> Spec:
    """Its `arguments` are in the order of the kernel's signature, whose names may differ."""
    if path.stat().st_size > MAX_DOCUMENT_BYTES:
        raise InputError(path, f"is larger than the limit of {MAX_DOCUMENT_BYTES} bytes")
    data = _ProblemReader(parse_json(str(path), path.read_bytes())).spec()
    try:
        return spec_from(data, path)
    except TunesmithError:
        # T1's schema has no `Default`, and files give some that their own conditions rule out.
        spec = spec_from(data | {"baseline": {}}, path)
    logger.warning(
        "%s: its `Default` values are not valid, so the baseline is %s", path, spec.baseline
    )
    return spec


class _ProblemReader:
    def __init__(self, file: JsonFile) -> None:
        problem = file.checked(_Problem)
        self._file = file
        self._space, self._kernel = problem.ConfigurationSpace, problem.KernelSpecification
        extents = self._kernel.ProblemSize
        extents = [extents] if isinstance(extents, int) else extents
        self._size = dict(zip(_SIZE_NAMES, extents, strict=False))
        self._parameters = {
            each.Name: self._at(
                ("ConfigurationSpace", "TuningParameters", index, "Values"),
                Translator({}).values,
                str(each.Values),
            )
            for index, each in enumerate(self._space.TuningParameters)
        }
        self._translator = Translator({**self._parameters, "ProblemSize": [*self._size]})

    def spec(self) -> dict[str, Any]:
        kernel = self._kernel
        defaults = {each.Name: each.Default for each in self._space.TuningParameters}
        # A CUDA problem can still describe the OpenCL kernel of the same name.
        file = Path(kernel.KernelFile).name if kernel.Language.lower() == "opencl" else None
        return {
            "kernel": kernel.KernelName,
            "file": file or None,
            "parameters": self._parameters,
            "baseline": {
                name: value[0] if isinstance(value, list) and value else value
                for name, value in defaults.items()
                if value is not None
            },
            "constraints": [
                self._at(
                    ("ConfigurationSpace", "Conditions", index, "Expression"),
                    self._translator.condition,
                    condition.Expression,
                )
                for index, condition in enumerate(self._space.Conditions)
            ],
            "sizes": [self._size],
            "arguments": self._arguments(),
            **self._launch(),
            **self._options(),
            "tolerance": self._tolerance(),
        }

    def _at(self, location: Location, translate: Callable[[str], T], text: str) -> T:
        try:
            return translate(text)
        except ValueError as error:
            raise self._file.fault(location, str(error)) from None
        except RecursionError:
            raise self._file.fault(location, "the expression is nested too deeply") from None

    def _integer(self, text: str, *keys: int | str) -> str:
        return self._at(("KernelSpecification", *keys), self._translator.integer, text)

    def _launch(self) -> dict[str, list[str]]:
        kernel, outer, inner = self._kernel, [], []
        divisors = (kernel.GridDivX, kernel.GridDivY, kernel.GridDivZ)
        for axis, size, divided_by in zip("XYZ", _SIZE_NAMES, divisors, strict=True):
            local = self._integer(getattr(kernel.LocalSize, axis), "LocalSize", axis)
            if local in _BLOCK_DEFAULTS and local not in self._parameters:
                logger.warning(
                    "%s: `%s` is no parameter, so it is %s, as in Kernel Tuner",
                    *(self._file.name, local, _BLOCK_DEFAULTS[local]),
                )
                local = _BLOCK_DEFAULTS[local]
            if self._size and any(divisors):  # Kernel Tuner then pays no heed to GlobalSize
                tile = " * ".join(self._integer(each, f"GridDiv{axis}") for each in divided_by)
                groups = f"ceil_div({size}, {tile or local})" if size in self._size else "1"
                outer.append(f"{groups} * {local}")
            else:
                extent = self._integer(getattr(kernel.GlobalSize, axis), "GlobalSize", axis)
                outer.append(extent if kernel.GlobalSizeType == "OpenCL" else f"{extent} * {local}")
            inner.append(local)
        return {"global": outer, "local": inner}

    def _arguments(self) -> dict[str, dict[str, Any]]:
        arguments: dict[str, dict[str, Any]] = {}
        for index, each in enumerate(self._kernel.Arguments):
            usable = each.Name.isidentifier() and each.Name not in arguments
            argument = arguments[each.Name if usable else f"argument_{index}"] = {}
            if each.MemoryType == "Scalar":
                argument["value"] = each.FillValue
                continue
            if each.Size is None:
                raise self._file.fault(("KernelSpecification", "Arguments", index), "needs a Size")
            count = self._integer(each.Size, "Arguments", index, "Size")
            scalar, lanes = _ELEMENTS.get(each.Type, (None, 1))
            argument |= {"type": scalar, "count": count if lanes == 1 else f"{count} * {lanes}"}
            if each.MemoryType == "Local":
                continue
            argument["fill"] = "random" if each.FillType == "Random" else each.FillValue
            if each.FillType == "Random" and each.FillValue:
                argument["range"] = sorted([0, each.FillValue])
        return arguments

    def _options(self) -> dict[str, Any]:
        """Those of other compilers, such as `-std=c++11`, are left out."""
        given = self._kernel.CompilerOptions
        others = (each.text for each in read_options(given))
        return {
            "defines": defined_by(given),
            "options": [each for each in others if each.startswith(_OPENCL_OPTIONS)],
        }

    def _tolerance(self) -> dict[str, float]:
        """AbsoluteDifference bounds a sum over all elements, and so says nothing of one."""
        kinds = {"SideBySideComparison": "absolute", "SideBySideRelativeComparison": "relative"}
        limits = sorted(
            (each.ValidationThreshold, kinds[each.ValidationMethod])
            for each in self._kernel.ReferenceArguments
            if each.ValidationMethod in kinds and each.ValidationThreshold is not None
        )
        stated = {kind: limit for limit, kind in reversed(limits)}
        return ({"absolute": _RELATIVE_FLOOR} if stated else {}) | stated
