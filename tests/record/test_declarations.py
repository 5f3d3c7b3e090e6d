"""Our stand-in for OpenCL's header agrees with the real one."""

import re
from pathlib import Path

from cpp_toolchain import compile_program

import tunesmith.record

OURS = Path(tunesmith.record.__file__).parent / "cpp" / "CL"


def test_constants_and_signatures_are_those_of_khronos(tmp_path):
    constants = re.findall(r"#define (CL_\w+) (.+)", (OURS / "constants.h").read_text())
    assert constants
    lines = [
        "#define CL_TARGET_OPENCL_VERSION 300",
        "#include <CL/cl.h>",
        "#include <cstdint>",
        "#include <type_traits>",
        *(f"static_assert({name} == {value});" for name, value in constants),
        '#include "functions.h"',
        "using Sizes = const size_t*;",
        "using BuildCallback = void (*)(cl_program, void*);",
        "#define SAME(slot, name, ...) static_assert(std::is_same_v<decltype(name), __VA_ARGS__>);",
        "TUNESMITH_FUNCTIONS(SAME)",
        "int main() {}",
    ]
    (tmp_path / "same.cpp").write_text("\n".join(lines))
    compile_program(
        [tmp_path / "same.cpp"], OURS, tmp_path / "same", "-Wno-deprecated-declarations"
    )
