"""The readers of build options agree with each other, and with real drivers."""

import os
import random
import subprocess
import sys
from pathlib import Path

import pytest
from cpp_toolchain import compile_program

import tunesmith
from tunesmith.build_options import defined_by, read_options
from tunesmith.opencl.drivers import driver_environment

PROGRAMS = Path(__file__).parent / "programs"
_PIECES = (
    "-D",
    "-U",
    "-I",
    "-include",
    " ",
    " ",
    "\t",
    "\n",
    '"',
    "'",
    "\\",
    "=",
    "A",
    "F(x)",
    "-w",
)
_PORTABLE = '-DA="1 + 2" -D B -DC= -DD=(1+2) -DE=a=b -DF=1 -D F=2 -D "G=a b" -DH(x)=x*x -w'


def test_python_and_cpp_read_random_options_alike(tmp_path):
    shared = Path(tunesmith.__file__).parent / "shared_cpp"
    compile_program([PROGRAMS / "print_options.cpp"], shared, tmp_path / "print", opencl=False)
    choices = random.Random(0)
    texts = ["".join(choices.choices(_PIECES, k=choices.randrange(12))) for _ in range(5000)]
    printed = subprocess.check_output(
        [tmp_path / "print"], input="\0".join([*texts, ""]), text=True
    )
    for text, theirs in zip(texts, printed.split("\0")[:-1], strict=True):
        fields = (
            (o.text, o.flag, o.name, o.head, o.body, f"{o.is_portable:d};")
            for o in read_options([text])
        )
        assert "".join(map("|".join, fields)) == theirs, text


@pytest.mark.parametrize("text", ['-DA="a"b"c"', r"-DA=\"a\"", r"-DA=a\ b", r"-DA='\\'", "-DA='a'"])
def test_what_drivers_read_differently_is_not_portable(text):
    assert not read_options([text])[0].is_portable


@pytest.mark.parametrize("driver", [None, "libpocl.so.2"])
def test_a_driver_reads_portable_options_as_we_do(driver):
    assert all(each.is_portable for each in read_options([_PORTABLE]))
    ours = defined_by([_PORTABLE])
    chosen = {"OCL_ICD_VENDORS": driver} if driver else {}
    command = [sys.executable, PROGRAMS / "print_macros.py", _PORTABLE, *ours]
    done = subprocess.run(
        command, env=driver_environment() | chosen, capture_output=True, text=True
    )
    if driver and not done.stdout and not os.environ.get("CI"):
        pytest.skip("Debian's libpocl2 is not installed")
    assert done.stdout.splitlines() == [*ours.values()], done.stderr
