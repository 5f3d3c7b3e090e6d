import json
import subprocess

from defaults.foreign_files import cache_text, clblast_run, defaults_from, write
from defaults.results_files import gpu, merged, problem, query, tuning_database

from tunesmith.formats.acl.export import export_acl
from tunesmith.formats.clblast.export import export_clblast
from tunesmith.formats.clblast.families import PARAMETERS
from tunesmith.formats.t4.export import export_t4

# The types that CLBlast's headers are written against.
STRUCTURES = """#pragma once
#include <array>
#include <string>
#include <vector>
namespace clblast {
enum class Precision { kHalf, kSingle, kDouble, kComplexSingle, kComplexDouble };
namespace database {
using Name = std::array<char, 51>;
using Params = std::array<std::size_t, 16>;
const std::string kDeviceTypeCPU = "CPU", kDeviceTypeGPU = "GPU", kDeviceTypeAll = "default";
const Name kDeviceNameDefault = {"default"};
struct Device { Name name; Params values; };
struct Architecture { std::string name; std::vector<Device> devices; };
struct Vendor { std::string type, name; std::vector<Architecture> architectures; };
struct DatabaseEntry {
  std::string kernel;
  Precision precision;
  std::vector<std::string> names;
  std::vector<Vendor> vendors;
};
}}
"""
LISTING = """#include <cstdio>
#include "database/kernels/xdot/xdot.cpp"
int main() {
  for (auto& entry : {clblast::database::XdotSingle, clblast::database::XdotComplexDouble})
    for (auto& v : entry.vendors) for (auto& a : v.architectures) for (auto& d : a.devices)
      std::printf("%s|%s|%s|%s|%s=%zu|%s=%zu\\n", v.type.c_str(), v.name.c_str(), a.name.c_str(),
          d.name.data(), entry.names[0].c_str(), d.values[0], entry.names[1].c_str(), d.values[1]);
}
"""


def same_tables(first, second, *tables):
    for table in tables:
        rows = query(first, f"SELECT * FROM {table}")
        assert rows
        assert rows == query(second, f"SELECT * FROM {table}")


def test_clblast_headers_compile_and_join_the_two_dot_kernels(tmp_path):
    odd = {"clblast_device_name": 'A "??/" \\ ' + "é" * 40, "clblast_device_architecture": ""}
    runs = [
        clblast_run({(("WGS1", 64),): 2, (("WGS1", 128),): 1}, "xdot_1", "Xdot"),
        clblast_run({(("WGS2", 32),): 1}, "xdot_2", "XdotEpilogue"),
        clblast_run({(("WGS1", 64),): 1, (("WGS1", 128),): 1.1}, "xdot_1", "Xdot", **odd),
    ]
    files = [write(tmp_path / f"{index}.json", run) for index, run in enumerate(runs)]
    export_clblast(defaults_from(tmp_path, *files), tmp_path / "out")
    assert len([*(tmp_path / "out/database/kernels/xdot").iterdir()]) == 7
    write(tmp_path / "out/database/database_structure.hpp", STRUCTURES)
    source, program = write(tmp_path / "out/list.cpp", LISTING), tmp_path / "list"
    flags = ["-std=c++11", "-Wall", "-Werror", "-I", source.parent]
    subprocess.run(["g++", *flags, source, "-o", program], check=True)
    lines = subprocess.check_output([program], text=True).splitlines()
    rows = [[cell.strip() for cell in line.split("|")] for line in lines]
    adreno = ["GPU", "QUALCOMM", "OpenCL C 3.0 Adreno(TM) 730", "QUALCOMM Adreno(TM)"]
    assert [*adreno, "WGS1=128", "WGS2=32"] in rows
    assert ["GPU", "QUALCOMM", "default", 'A "??/" \\ ' + "é" * 20, "WGS1=64", "WGS2=32"] in rows
    assert rows[-2:] == [["default"] * 4 + ["WGS1=128", "WGS2=32"]] * 2


def test_clblast_says_which_size_was_used(tmp_path):
    small = write(tmp_path / "small.json", clblast_run({64: 1.0}, arg_n="8"))
    large = write(tmp_path / "large.json", clblast_run({256: 1.0}))
    export_clblast(defaults_from(tmp_path, small, large), tmp_path / "out")
    header = (tmp_path / "out/database/kernels/xaxpy/xaxpy_32.hpp").read_text()
    assert "{ 1, 256, 1," in header
    assert "{ 1, 64, 1," not in header
    note = (tmp_path / "out/notes.txt").read_text().splitlines()[0]
    assert note.index("n=4096") < note.index("clashes with") < note.index("n=8")


def test_gemm_of_2016_gets_todays_full_parameter_list(tmp_path):
    names = PARAMETERS["xgemm"][2:]
    run = clblast_run({tuple((name, 2) for name in names): 1.0}, "xgemm", "Xgemm")
    export_clblast(defaults_from(tmp_path, write(tmp_path / "a.json", run)), tmp_path / "out")
    header = (tmp_path / "out/database/kernels/xgemm/xgemm_32.hpp").read_text()
    assert '{"GEMMK", "KREG", "KWG",' in header
    assert "Params{ 0, 1, 2," in header


def test_clblast_database_comes_back_unchanged(tmp_path):
    file = write(tmp_path / "a.json", clblast_run({64: 2.0, 128: 1.0, 256: 3.4e38}))
    first = defaults_from(tmp_path, file)
    export_clblast(first, tmp_path / "out")
    assert defaults_from(tmp_path / "next", tmp_path / "out/database.json").read_bytes() == (
        first.read_bytes()
    )


def test_local_kernels_become_clblast_families(tmp_path):
    old = tuning_database(tmp_path / "old.db", gpu("A"), {3: 0.1}, problem("kernel void old() {}"))
    local = tuning_database(tmp_path / "here.db", gpu("A"), {1: 2.0, 2: 1.0})
    export_clblast(merged(tmp_path, [local], [old]), tmp_path / "out")
    [section] = json.loads((tmp_path / "out/database.json").read_text())["sections"]
    assert section["results"] == [["1", 2.0], ["2", 1.0]]
    assert "Params{ 3," not in (tmp_path / "out/database/kernels/scale/scale_32.hpp").read_text()
    assert "database.json, here: scale" in (tmp_path / "out/notes.txt").read_text()


def test_t4_comes_back_unchanged_and_holds_no_source(tmp_path):
    outcomes = {1: 2.0, 2: 1.0, 3: 1.01, 4: "out_of_bounds", 5: "crash", 6: "timeout"}
    files = [
        tuning_database(tmp_path / "a.db", gpu("../A"), outcomes, best=3),
        write(tmp_path / "b.json", clblast_run({64: 2.0}, platform_version="Remote Branch: ")),
        write(tmp_path / "c.json", cache_text({1: 0.123456789}, TYPE="float4")),
    ]
    first = defaults_from(tmp_path, *files)
    export_t4(first, tmp_path / "out")
    same_tables(
        first, defaults_from(tmp_path / "next", tmp_path / "out"), "devices", "trials", "best"
    )
    assert not any("void" in path.read_text() for path in (tmp_path / "out").glob("*/*"))


def test_acl_comes_back_unchanged_in_both_forms(tmp_path):
    for text in ("a;1;2;3\nb;0;0;0\n", "lws wbsm\na;1;2;3;-2\n", "lws\nown_lws;1;2;3\n"):
        file = write(tmp_path / "in.csv", text)
        export_acl(defaults_from(tmp_path, {"path": file, "device": "Mali"}), tmp_path / "out")
        assert (tmp_path / "out/Mali/acl_tuner.csv").read_text() == text


def test_acl_gets_the_work_group_sizes_of_kernels_without_a_spec(tmp_path):
    axes, size = ("LOCAL_X", "LOCAL_Y", "LOCAL_Z"), {"x": 64, "y": 8, "z": 1}
    spec = {"parameters": dict.fromkeys(axes, 0), "baseline": dict.fromkeys(axes, 0)}
    kernel = problem(inferred=True, sizes=[size], **spec)
    times = {(0, 0, 0): 2.0, (8, 4, 1): 1.0}
    local = tuning_database(tmp_path / "here.db", gpu("A"), times, kernel, size=size)
    export_acl(merged(tmp_path, [local]), tmp_path / "out")
    assert (tmp_path / "out/here/acl_tuner.csv").read_text() == "scale_64_8_1;8;4;1\n"
