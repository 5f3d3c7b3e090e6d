"""The tutorial, followed word for word."""

import os
import re
import shutil
import subprocess
import sys
from pathlib import Path

import pytest
from cpp_toolchain import OPENCL_INCLUDE, OPENCL_LIBRARY
from projects import ROOT

pytestmark = pytest.mark.slow


def shell_of_a_reader(folder):
    """The dev group's OpenCL headers and loader stand in for the system's."""
    environment = os.environ | {"TUNESMITH_LOCK_DIR": str(folder)}
    environment["PATH"] = f"{Path(sys.executable).parent}:{environment['PATH']}"
    if OPENCL_INCLUDE and OPENCL_LIBRARY:
        (folder / "libOpenCL.so").symlink_to(OPENCL_LIBRARY)
        environment["CPLUS_INCLUDE_PATH"] = str(OPENCL_INCLUDE)
        environment["LIBRARY_PATH"] = str(folder)
        environment["LD_RUN_PATH"] = str(OPENCL_LIBRARY.parent)

    def run(commands, place):
        done = subprocess.run(
            ["bash", "-ec", commands], cwd=place, env=environment, capture_output=True, text=True
        )
        assert done.returncode == 0, done.stdout + done.stderr
        return done.stdout

    return run


def test_the_tutorial_ends_with_a_right_program_and_an_import(tmp_path):
    run, mine, printed = shell_of_a_reader(tmp_path), tmp_path / "mine", []
    page = (ROOT / "docs/tutorial.md").read_text()
    *listings, (_, last_line) = re.findall(r"^```(\w+)\n(.*?)^```", page, re.M | re.S)
    for language, text in listings:
        if language == "sh":
            printed.append(run(text, mine))
        elif language == "text":
            assert printed[-1] == text
        else:
            path = mine / text.split()[1]
            path.parent.mkdir(parents=True, exist_ok=True)
            path.write_text(text)
    assert "speed-up" in printed[1]
    assert listings[-1][0] == "text"

    # Step 5, for a maintainer who has no device at all.
    theirs = tmp_path / "theirs"
    shutil.copytree(mine / "results/tuning", theirs / "contributed")
    (theirs / "config.yaml").write_text(last_line)
    run("tunesmith --cores all results/include/tunesmith/tuning.hpp", theirs)
    assert "ROWS" in (theirs / "results/include/tunesmith/tuning.hpp").read_text()
