"""From the workflow's rule to a user's program, and from an entry back to its trials."""

import shutil
import sqlite3
from contextlib import closing

import pytest
from cpp_programs import EXAMPLE, compile_example, run
from cpp_toolchain import OPENCL_INCLUDE, OPENCL_LIBRARY
from headers.fleets import Fleet, bundled, local_devices

from tunesmith.digests import canonical_json
from tunesmith.errors import TunesmithError
from tunesmith.headers.catalog import read_catalog
from tunesmith.headers.trace import trace

GEMM = bundled("gemm")
SIZE = {"m": 128, "n": 128, "k": 128}
WINNER = GEMM.spec.baseline | {"ITEM_M": 2}


def gemm_fleet(folder):
    fleet = Fleet(folder)
    for device in local_devices():
        fleet.shortlist(GEMM, device.identity, SIZE, WINNER, GEMM.spec.baseline)
    fleet.shortlist(GEMM, (), SIZE, GEMM.spec.baseline)
    return fleet


def build_with_cmake(fleet):
    settings = {"tunesmith_DIR": fleet.folder / "cmake", "CMAKE_CXX_FLAGS": "-Wall -Wextra -Werror"}
    if OPENCL_INCLUDE and OPENCL_LIBRARY:
        settings |= {"OpenCL_INCLUDE_DIR": OPENCL_INCLUDE, "OpenCL_LIBRARY": OPENCL_LIBRARY}
        settings["CMAKE_EXE_LINKER_FLAGS"] = "-Wl,--disable-new-dtags"
    build = fleet.folder / "build"
    run("cmake", "-S", EXAMPLE, "-B", build, *(f"-D{k}={v}" for k, v in settings.items()))
    assert "gemm.cpp" in run("cmake", "--build", build)
    fleet.write()
    assert "gemm.cpp" not in run("cmake", "--build", build), "unchanged headers compile nothing"
    return build / "gemm"


@pytest.mark.slow
def test_the_example_multiplies_as_itself_and_as_an_unknown_device(tmp_path):
    fleet = gemm_fleet(tmp_path / "with a space")
    include = fleet.write()
    program = (
        build_with_cmake(fleet) if shutil.which("cmake") else compile_example(include, tmp_path)
    )
    own, unknown = run(program, 100, 37, 5), run(program, 1, "--unknown-device")
    assert "level: device" in own
    assert GEMM.build_options(WINNER) in own
    assert "100 x 37 x 5 product is correct" in own
    assert "level: global" in unknown
    assert "1 x 1 x 1 product is correct" in unknown
    assert "zero, negative or too large" in run(program, 0, ok=False)


def test_headers_depend_on_neither_the_folder_nor_the_order_of_rows(tmp_path):
    first, second = gemm_fleet(tmp_path / "a"), gemm_fleet(tmp_path / "b")
    for fleet in (first, second):
        fleet.embed("x", "kernel void x() {}")
        fleet.shortlist("foreign", ("gpu",), {"n": 1}, {"A": 1}, {"B": "b"})
    second.defaults.reverse()
    one, other = (sorted(fleet.write().glob("*/*.hpp")) for fleet in (first, second))
    assert len(one) == 3
    assert [path.read_bytes() for path in one] == [path.read_bytes() for path in other]


def test_a_kernel_that_only_others_tuned_keeps_its_name(tmp_path):
    fleet = Fleet(tmp_path)
    fleet.embed("gemm", GEMM.code)
    theirs = GEMM.model_copy(update={"id": fleet.corpus[0]["id"]})
    fleet.shortlist(theirs, (), SIZE, WINNER, local=False)
    fleet.write()
    catalog = read_catalog(*fleet.databases)
    assert {key: kernel.version for key, kernel in catalog.items()} == {"gemm": GEMM.version}


@pytest.mark.slow
def test_the_rules_give_the_same_bytes_after_a_move(tmp_path, snakemake):
    (tmp_path / "a" / "cl").mkdir(parents=True)
    (tmp_path / "a" / "cl" / "k.cl").write_text("kernel void k(global int* a) { *a = 42; }\n")
    (tmp_path / "a" / "config.yaml").write_text(
        "sources: {mine: {path: cl, tune: false}}\nheaders: {namespace: mine}\nexports: [cldnn]\n"
    )
    targets = ["results/include/mine/kernels.hpp", "results/export/cldnn/ks_primitive_db.inc"]
    snakemake(tmp_path / "a", *targets)
    folder = (tmp_path / "a").rename(tmp_path / "b")
    before = [(folder / target).read_bytes() for target in targets]
    assert all(b"*a = 42;" in content for content in before)
    for target in targets:
        (folder / target).unlink()
    assert "extract_kernels" not in snakemake(folder, *targets)
    assert [(folder / target).read_bytes() for target in targets] == before


def test_an_entry_leads_to_its_trials_and_its_text(tmp_path):
    fleet = gemm_fleet(tmp_path)
    fleet.write()
    trial = ("lab", GEMM.version, canonical_json(SIZE), "ok", 1.25, 77, "0.0.9")
    with closing(sqlite3.connect(fleet.databases[0])) as connection, connection:
        connection.execute("INSERT INTO devices (device, driver) VALUES ('lab', 'v580')")
        connection.executemany(
            "INSERT INTO trials"
            " (device, version, size, status, time_ms, seed, tunesmith, parameters)"
            " VALUES (?, ?, ?, ?, ?, ?, ?, ?)",
            [(*trial, canonical_json(WINNER)), (*trial, "{}")],
        )

    lines = trace(tmp_path, "gemm", 0).splitlines()
    assert GEMM.version in lines[0]
    assert "ITEM_M=2" in lines[1]
    assert [" ".join(line.split()) for line in lines[4:]] == [
        "lab v580 k=128 m=128 n=128 ok 1.25 77 0.0.9"
    ]
    assert trace(tmp_path, "gemm", source=True) == GEMM.code
    assert trace(tmp_path, "gemm").count("\nentry ") == len(fleet.defaults)
    for arguments, message in ((["gem"], "did you mean `gemm`"), (["gemm", 99], "no entry 99")):
        with pytest.raises(TunesmithError, match=message):
            trace(tmp_path, *arguments)
