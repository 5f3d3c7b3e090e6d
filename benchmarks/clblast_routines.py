"""Time CLBlast's own routines with given parameters, through its C interface."""

import ctypes
import statistics
import sys
import time
from collections.abc import Callable, Mapping, Sequence
from ctypes import byref, c_float, c_size_t, c_uint, c_void_p

import numpy as np

Parameters = Mapping[str, int]

_COLUMNS, _PLAIN, _TRANSPOSED = 102, 111, 112
_LEFT, _LOWER, _UNIT, _CORRELATION = 141, 122, 132, 151
_ALL_TYPES, _DEVICE_NAME, _PLATFORM_NAME, _COPY_HOST = 0xFFFFFFFF, 0x102B, 0x0902, 1 << 5
_FLOATS = 2048 * 2048 + 1
_ROUNDS, _BATCH_SECONDS = 15, 0.005


def _routines(a: c_void_p, b: c_void_p, c: c_void_p) -> dict[str, tuple[str, list[object]]]:
    """For each family, a call that uses its kernel at its tuner's size. An offset of 1 keeps the
    library from its faster kernel."""
    half = c_float(0.5)

    def gemv(order: int, offset: int) -> list[object]:
        return [_COLUMNS, order, 2048, 2048, half, a, offset, 2048, b, 0, 1, half, c, 0, 1]

    def copy(order: int, offset: int) -> list[object]:
        return [_COLUMNS, order, 1024, 1024, half, a, offset, 1024, c, 0, 1024]

    def gemm(n: int) -> list[object]:
        return [_COLUMNS, _PLAIN, _PLAIN, n, n, n, half, a, 0, n, b, 0, n, half, c, 0, n]

    filters = [32, 66, 66, 3, 3, 0, 0, 1, 1, 1, 1, 32, 16]
    triangle = [_COLUMNS, _LEFT, _LOWER, _PLAIN, _UNIT]
    return {
        "xaxpy": ("Saxpy", [1 << 22, half, a, 0, 1, c, 0, 1]),
        "xdot": ("Sdot", [1 << 21, c, 0, a, 0, 1, b, 0, 1]),
        "xgemv": ("Sgemv", gemv(_PLAIN, 1)),
        "xgemv_fast": ("Sgemv", gemv(_PLAIN, 0)),
        "xgemv_fast_rot": ("Sgemv", gemv(_TRANSPOSED, 0)),
        "xger": ("Sger", [_COLUMNS, 1024, 1024, half, a, 0, 1, b, 0, 1, c, 0, 1024]),
        "copy": ("Somatcopy", copy(_PLAIN, 0)),
        "pad": ("Somatcopy", copy(_PLAIN, 1)),
        "transpose": ("Somatcopy", copy(_TRANSPOSED, 0)),
        "padtranspose": ("Somatcopy", copy(_TRANSPOSED, 1)),
        "xgemm": ("Sgemm", gemm(1024)),
        "xgemm_direct": ("Sgemm", gemm(256)),
        "xconvgemm": ("Sconvgemm", [_CORRELATION, *filters, a, 0, b, 0, c, 0]),
        "invert": ("Strsm", [*triangle, 128, 128, c_float(1), a, 0, 128, c, 0, 128]),
    }


def _call(function: Callable[..., int], *arguments: object) -> None:
    status = function(*(c_size_t(each) if isinstance(each, int) else each for each in arguments))
    if status:
        sys.exit(f"{function.__name__} failed with status {status}")


class Routines:
    """On the device whose name, or whose platform's, holds `match`."""

    def __init__(self, library: str, match: str) -> None:
        self._opencl, self._clblast = ctypes.CDLL("libOpenCL.so.1"), ctypes.CDLL(library)
        self.position, self._device = self._find(match.lower())
        context = self._created("Context", None, 1, byref(self._device), None, None)
        self._queue = self._created("CommandQueue", context, self._device, c_size_t(0))
        values = np.random.default_rng(0).uniform(-0.01, 0.01, _FLOATS).astype(np.float32)
        contents = c_size_t(_COPY_HOST), c_size_t(values.nbytes), c_void_p(values.ctypes.data)
        self._calls = _routines(*(self._created("Buffer", context, *contents) for _ in "abc"))

    def milliseconds(self, family: str, rivals: Sequence[Parameters]) -> list[float]:
        """The median time of a call with each, which are measured in turn."""
        if family.startswith("xgemm"):
            least = 0 if family == "xgemm" else 4096
            self._override("gemm_routine", {"XGEMM_MIN_INDIRECT_SIZE": least})
        times: list[list[float]] = [[] for _ in rivals]
        for _ in range(_ROUNDS):
            for own, parameters in zip(times, rivals, strict=True):
                self._override(family, parameters)
                self._seconds(family, 1)  # the first call builds the program
                own.append(
                    self._seconds(family, 2 + int(_BATCH_SECONDS / self._seconds(family, 1)))
                )
        return [1e3 * statistics.median(own) for own in times]

    def _seconds(self, family: str, calls: int) -> float:
        name, arguments = self._calls[family]
        start = time.perf_counter()
        for _ in range(calls):
            _call(getattr(self._clblast, f"CLBlast{name}"), *arguments, byref(self._queue), None)
        _call(self._opencl.clFinish, self._queue)
        return (time.perf_counter() - start) / calls

    def _override(self, family: str, parameters: Parameters) -> None:
        count, kernel = len(parameters), family.title().replace("_", "").encode()
        names = (ctypes.c_char_p * count)(*map(str.encode, parameters))
        values = (c_size_t * count)(*parameters.values())
        _call(
            self._clblast.CLBlastOverrideParameters, self._device, kernel, 32, count, names, values
        )

    def _created(self, kind: str, *arguments: object) -> c_void_p:
        function = getattr(self._opencl, f"clCreate{kind}")
        function.restype = c_void_p
        return c_void_p(function(*arguments, None) or sys.exit(f"clCreate{kind} failed"))

    def _find(self, match: str) -> tuple[tuple[int, int], c_void_p]:
        opencl = self._opencl
        for p, platform in enumerate(_listed(opencl.clGetPlatformIDs)):
            devices = _listed(opencl.clGetDeviceIDs, platform, c_size_t(_ALL_TYPES))
            for d, device in enumerate(devices):
                names = [ctypes.create_string_buffer(1024) for _ in range(2)]
                _call(opencl.clGetPlatformInfo, platform, _PLATFORM_NAME, 1024, names[0], None)
                _call(opencl.clGetDeviceInfo, device, _DEVICE_NAME, 1024, names[1], None)
                if any(match in name.value.decode().lower() for name in names):
                    return (p, d), device
        sys.exit(f"the system's OpenCL loader finds no device that matches `{match}`")


def _listed(function: Callable[..., int], *leading: object) -> list[c_void_p]:
    handles, count = (c_void_p * 64)(), c_uint()
    function(*leading, len(handles), handles, byref(count))
    return [c_void_p(each) for each in handles[: count.value]]
