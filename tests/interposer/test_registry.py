from pathlib import Path

from cpp_toolchain import compile_program, run

import tunesmith

PACKAGE = Path(tunesmith.__file__).parent


def test_an_object_ends_at_its_last_release_on_whichever_thread(tmp_path):
    source = Path(__file__).parent / "programs/count_references.cpp"
    flags = f"-isystem{PACKAGE / 'interposer/cpp'}", "-O1", "-pthread"
    program = compile_program([source], tmp_path, tmp_path / "count", *flags, opencl=False)
    assert run(program) == "done\n"
