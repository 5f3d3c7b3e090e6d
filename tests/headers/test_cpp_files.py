"""The files that the headers are joined from work in an editor too."""

import pytest
from cpp_programs import run
from cpp_toolchain import OPENCL_INCLUDE

from tunesmith.headers.joining import FILES, FOLDERS, join_headers


@pytest.mark.slow
@pytest.mark.parametrize("file", FILES.values(), ids=lambda file: file.name)
def test_each_file_compiles_alone(file):
    flags = ["-std=c++17", "-fsyntax-only", "-Wall", "-Wextra", "-Wpedantic", "-Werror"]
    flags += [f"-isystem{OPENCL_INCLUDE}"] if OPENCL_INCLUDE else []
    flags += [f"-I{folder}" for folder in FOLDERS]
    run("g++", *flags, "-x", "c++", "-", text=f'#include "{file}"\n')


def test_each_file_is_in_exactly_one_header():
    marks = {name: f"<{name}>" for name in FILES}
    kernels, tuning, runtime = join_headers(["kernels", "tuning", "runtime"], marks)
    assert sorted(f"{kernels.body} {tuning.body} {runtime.body}".split()) == sorted(marks.values())
    assert "CL/cl.h" in runtime.includes
    assert "CL/cl.h" not in kernels.includes + tuning.includes
