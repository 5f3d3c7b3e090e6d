"""However a process comes by OpenCL, or does not, it sees what it would see alone."""

import shutil
import subprocess
import sys
from pathlib import Path

import pytest
from cpp_toolchain import OPENCL_INCLUDE, compile_program
from record.shifting import LOADERS

from tunesmith.interposer.compiling import recorder_library
from tunesmith.interposer.environment import with_interposer
from tunesmith.opencl.drivers import program_environment

PROGRAMS = Path(__file__).parent / "programs"
pytestmark = pytest.mark.skipif(not all(LOADERS.values()), reason="needs the wheels' two loaders")


def build_counter(target, loader):
    flags = f"-isystem{OPENCL_INCLUDE}", "-shared", "-fPIC", "-Wl,--no-as-needed"
    flags += str(loader), f"-Wl,-rpath,{loader.parent}"
    source = PROGRAMS / "count_platforms.cpp"
    return compile_program([source], PROGRAMS, target, *flags, opencl=False)


@pytest.fixture(scope="module")
def counters(tmp_path_factory):
    """A library for each loader."""
    folder = tmp_path_factory.mktemp("counters")
    return [build_counter(folder / f"{i}.so", it) for i, it in enumerate(LOADERS.values())]


def build_probe(folder, *flags):
    return compile_program(
        [PROGRAMS / "probe.cpp"], PROGRAMS, folder / "probe", *flags, "-ldl", opencl=False
    )


def same_as_alone(*command, **variables):
    plain = program_environment() | variables
    alone = subprocess.check_output(command, env=plain, text=True, timeout=60)
    under = with_interposer(plain, recorder_library())
    assert subprocess.check_output(command, env=under, text=True, timeout=60) == alone
    return alone


def test_a_probe_finds_no_opencl_where_there_is_no_loader(tmp_path):
    assert same_as_alone(build_probe(tmp_path)) == "found 0, error 1\n" * 2 + "usable 0\n"


def test_opencl_works_in_a_static_initialiser(tmp_path, counters):
    for library in counters:
        printed = same_as_alone(build_probe(tmp_path, "-Wl,--no-as-needed", str(library)))
        assert "finished with 0\nfound 1" in printed


def test_each_of_two_loaders_lists_its_own_platforms(tmp_path, counters):
    vendors = Path(program_environment().get("OCL_ICD_VENDORS", "/etc/OpenCL/vendors"))
    driver = max(vendors.glob("*.icd")).read_text().strip()
    probe = build_probe(tmp_path)
    for order in (counters, counters[::-1]):
        printed = same_as_alone(probe, *order, OCL_ICD_VENDORS=driver)  # to CUDA's, no folder
        assert len({line for line in printed.splitlines() if "platforms" in line}) == 2


def test_a_loader_may_be_in_a_library_of_any_name(tmp_path):
    """LightGBM's wheel has one inside its own library."""
    loader = tmp_path / "libInside.so.1"
    loader.write_bytes(LOADERS["without layers"].read_bytes().replace(b"libOpenCL", b"libInside"))
    counter = build_counter(tmp_path / "counter.so", loader)
    assert "finished with 0" in same_as_alone(build_probe(tmp_path), counter)


@pytest.mark.parametrize("name", ["a:b", "a b", "$LIB"])
def test_a_library_loads_from_any_folder(tmp_path, monkeypatch, name):
    (tmp_path / name).mkdir()
    library = shutil.copy(recorder_library(), tmp_path / name)
    monkeypatch.setenv("XDG_CACHE_HOME", str(tmp_path / "cache"))
    command = ["cat", "/proc/self/maps"]
    assert library in subprocess.check_output(command, env=with_interposer({}, library), text=True)


def test_run_imports_nothing_slow():
    code = "import sys, tunesmith.cli.executing; print(*sys.modules)"
    before = subprocess.check_output([sys.executable, "-c", "import sys; print(*sys.modules)"])
    added = {*subprocess.check_output([sys.executable, "-c", code]).split()} - {*before.split()}
    assert not added & {b"pathlib", b"typing", b"re", b"hashlib", b"shutil", b"json"}
