"""Compile C++ against generated headers, and run it on a real OpenCL device."""

from pathlib import Path

from cpp_toolchain import compile_program, run

__all__ = ["EXAMPLE", "compile_example", "compile_program", "run"]

EXAMPLE = Path(__file__).parent.parent / "examples" / "cpp"


def compile_example(include, folder):
    """Run it as in `run(program, 100, 37, 64, "--unknown-device")`."""
    return compile_program([EXAMPLE / "gemm.cpp"], include, folder / "gemm")
