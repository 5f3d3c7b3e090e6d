"""Ask libclang what a text declares, and what is wrong with it. Nothing is ever run."""

import ctypes
import re
import signal
from collections.abc import Iterator, Sequence
from contextlib import contextmanager, nullcontext
from dataclasses import dataclass
from pathlib import Path
from tempfile import mkdtemp
from typing import Any

from clang import cindex
from clang.cindex import CursorKind

from tunesmith.syntax import limits
from tunesmith.syntax.limits import RefusedError

_HEADERS = Path(cindex.__file__).parent / "native/resource/include"
_BASE_HEADER = "opencl-c-base.h"
_FULL_HEADER = "opencl-c.h"  # slow to read, but it alone has Intel's functions
_FILE = "kernel.cl"
_SIGACTION_BYTES = 256  # more than `struct sigaction` has on Linux
_ARGUMENTS = [
    *("-target", "spir64", "-nostdinc", "-cl-no-stdinc"),
    *("-Xclang", "-fdeclare-opencl-builtins", "-w", "-fno-spell-checking", "-ferror-limit=200"),
    # Drivers are built on older compilers, to which these are warnings.
    *("-Wno-incompatible-pointer-types", "-Wno-int-conversion", "-Wno-implicit-int"),
    *("-Wno-return-mismatch", "-fbracket-depth=256"),
    "-fasm",  # NVIDIA's driver takes inline PTX
]
# The version of OpenCL that each C++ standard is built on.
_CXX_STANDARDS = {"CLC++": "CL2.0", "CLC++1.0": "CL2.0", "CLC++2021": "CL3.0"}
_SINGLE_CONSTANTS = "-cl-single-precision-constant"
_SCOPES = (CursorKind.NAMESPACE, CursorKind.LINKAGE_SPEC)
_CXX_FUNCTIONS = (
    *(CursorKind.FUNCTION_TEMPLATE, CursorKind.CXX_METHOD, CursorKind.CONVERSION_FUNCTION),
    *(CursorKind.CONSTRUCTOR, CursorKind.DESTRUCTOR),
)
_RECORDS = (CursorKind.STRUCT_DECL, CursorKind.UNION_DECL, CursorKind.ENUM_DECL)


@dataclass(frozen=True)
class Declaration:
    """At file scope. One that a macro makes has the extent of the macro's use."""

    start: int
    end: int
    names: tuple[str, ...]
    is_function: bool
    has_body: bool
    is_kernel: bool
    cursor: Any


@dataclass(frozen=True)
class Error:
    offset: int
    message: str


@dataclass(frozen=True)
class Parsed:
    declarations: list[Declaration]
    errors: list[Error]


class Compiler:
    """Texts are UTF-8 read as Latin-1, so that clang's byte offsets index them."""

    def __init__(self, scratch: Path, is_timed: bool = True) -> None:
        """A timed parse that passes the limit ends the process, as suits a worker."""
        self._scratch, self._is_timed = scratch, is_timed
        self._index = cindex.Index.create(excludeDecls=True)
        self._arguments: dict[tuple[str, ...], list[str]] = {}

    def parse(self, text: str, options: Sequence[str] = ()) -> Parsed:
        header = _FULL_HEADER if "intel_sub_group_" in text else _BASE_HEADER
        single = [_SINGLE_CONSTANTS] * (_SINGLE_CONSTANTS in options)
        arguments = self._with_header(header, standard_of(options), *single)
        try:
            with _time_limit() if self._is_timed else nullcontext():
                unit = self._index.parse(_FILE, arguments, [(_FILE, text.encode("latin-1"))])
        except cindex.TranslationUnitLoadError:
            raise RefusedError("the compiler gave up on it: too large or too deep") from None
        errors = [
            Error(each.location.offset, each.spelling)
            for each in unit.diagnostics
            if each.severity >= cindex.Diagnostic.Error
        ]
        return Parsed([*_declarations(unit.cursor)], errors)

    def _with_header(self, name: str, standard: str, *options: str) -> list[str]:
        """Precompiled, OpenCL's own declarations cost less and stay out of the results."""
        if (key := (name, standard, *options)) not in self._arguments:
            language = [
                "-x",
                "clcpp" if standard in _CXX_STANDARDS else "cl",
                f"-cl-std={standard}",
            ]
            # A driver defines this macro, and clang alone does not.
            version = re.sub(r"\D", "", _CXX_STANDARDS.get(standard, standard))
            arguments = [*language, *_ARGUMENTS, *options, f"-D__OPENCL_VERSION__={version}0"]
            arguments += ["-D__opencl_c_images"] * (name == _FULL_HEADER)  # else only from 2.0 on
            header = Path(mkdtemp(dir=self._scratch)) / "base.pch"
            incomplete = cindex.TranslationUnit.PARSE_INCOMPLETE
            try:
                self._index.parse(str(_HEADERS / name), arguments, options=incomplete).save(header)
            except cindex.TranslationUnitLoadError:
                raise RefusedError(f"the compiler does not know -cl-std={standard}") from None
            self._arguments[key] = [*arguments, "-include-pch", str(header)]
        return self._arguments[key]


@contextmanager
def crash_recovery() -> Iterator[None]:
    """Afterwards the process has its own signal handlers back.

    libclang takes over the fatal signals, and when it saves a header also SIGINT, SIGUSR1 and
    others. Python's `signal` does not see that, and works only on the main thread.
    """
    sigaction = ctypes.CDLL(None).sigaction
    own = {each: ctypes.create_string_buffer(_SIGACTION_BYTES) for each in signal.valid_signals()}
    for number, action in own.items():
        sigaction(number, None, action)
    cindex.conf.lib.clang_toggleCrashRecovery(1)
    try:
        yield
    finally:
        cindex.conf.lib.clang_toggleCrashRecovery(0)
        for number, action in own.items():
            sigaction(number, action, None)


def standard_of(options: Sequence[str]) -> str:
    """Such as `CL2.0` or `CLC++`."""
    given = [option.partition("=")[2] for option in options if option.startswith("-cl-std=")]
    return given[-1].upper() if given else "CL1.2"


def is_cxx(options: Sequence[str]) -> bool:
    return standard_of(options) in _CXX_STANDARDS


@contextmanager
def _time_limit() -> Iterator[None]:
    """Macros can expand without end. The signal ends this worker, and its pool says why."""
    earlier = signal.setitimer(signal.ITIMER_PROF, limits.PARSE_SECONDS)
    try:
        yield
    finally:
        signal.setitimer(signal.ITIMER_PROF, *earlier)


def _declarations(scope: Any) -> Iterator[Declaration]:
    """Of what lies in a namespace or in `extern "C"`, only the kernels are listed by themselves."""
    for cursor in scope.get_children():
        yield _declaration(cursor)
        if cursor.kind in _SCOPES:
            yield from (each for each in _declarations(cursor) if each.is_kernel)


def _declaration(cursor: Any) -> Declaration:
    extent = cursor.extent
    is_function = cursor.kind == CursorKind.FUNCTION_DECL
    has_body = cursor.kind in _SCOPES or (
        (is_function or cursor.kind in _CXX_FUNCTIONS) and cursor.is_definition()
    )
    is_kernel = is_function and has_body and "device_kernel" in cursor.type.get_canonical().spelling
    names = tuple(filter(str.isidentifier, _names(cursor)))
    start, end = extent.start.offset, extent.end.offset
    return Declaration(start, end, names, is_function, has_body, is_kernel, cursor)


def _names(cursor: Any) -> Iterator[str]:
    """In C, enumerators and nested tags belong to the file's scope."""
    yield cursor.spelling
    if cursor.kind == CursorKind.LINKAGE_SPEC:
        for child in cursor.get_children():
            yield from _names(child)
    elif cursor.kind in _RECORDS:
        for child in cursor.get_children():
            if child.kind in _RECORDS or child.kind == CursorKind.ENUM_CONSTANT_DECL:
                yield from _names(child)
