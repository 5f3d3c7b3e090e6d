"""Our stand-in for OpenCL's header agrees with the real one."""

import re
from pathlib import Path

from cpp_programs import needs_icd_header
from cpp_toolchain import OPENCL_INCLUDE, compile_program

import tunesmith.interposer

OURS = Path(tunesmith.interposer.__file__).parent / "cpp" / "CL"


@needs_icd_header
def test_constants_signatures_and_slots_are_those_of_khronos(tmp_path):
    constants = re.findall(r"#define (CL_\w+) (.+)", (OURS / "constants.h").read_text())
    assert constants
    lines = [
        "#define CL_TARGET_OPENCL_VERSION 300",
        "#define CL_USE_DEPRECATED_OPENCL_1_0_APIS",
        "#include <CL/cl_icd.h>",
        "#include <cstddef>",
        "#include <cstdint>",
        "#include <type_traits>",
        *(f"static_assert({name} == {value});" for name, value in constants),
        '#include "functions.h"',
        "using Sizes = const size_t*;",
        "using BuildCallback = void (*)(cl_program, void*);",
        "#define SAME(slot, name, n, ...) static_assert(std::is_same_v<decltype(name), __VA_ARGS__>"
        " && offsetof(cl_icd_dispatch, name) == slot * sizeof(void*));",
        "TUNESMITH_FUNCTIONS(SAME)",
        "int main() {}",
    ]
    (tmp_path / "same.cpp").write_text("\n".join(lines))
    compile_program(
        [tmp_path / "same.cpp"], OURS, tmp_path / "same", "-Wno-deprecated-declarations"
    )


def test_the_table_has_every_core_function():
    header = ((OPENCL_INCLUDE or Path("/usr/include")) / "CL" / "cl.h").read_text()
    core = set(re.findall(r"^\s*(cl[A-Z]\w+)\(", header, re.MULTILINE))
    assert set(re.findall(r"X\(\d+, (\w+),", (OURS / "functions.h").read_text())) == core
