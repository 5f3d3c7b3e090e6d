"""Compile C++ against generated headers, and run it on a real OpenCL device."""

from pathlib import Path

import pytest
from cpp_toolchain import compile_program, run

__all__ = ["EXAMPLE", "compile_example", "compile_program", "needs_icd_header", "run"]

EXAMPLE = Path(__file__).parent.parent / "examples" / "cpp"

needs_icd_header = pytest.mark.skipif(
    not Path("/usr/include/CL/cl_icd.h").exists(), reason="needs Debian's opencl-c-headers"
)


def compile_example(include, folder):
    """Run it as in `run(program, 100, 37, 64, "--unknown-device")`."""
    return compile_program([EXAMPLE / "gemm.cpp"], include, folder / "gemm")
