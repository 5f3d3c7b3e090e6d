"""CLBlast's headers on their way in and out, and where a measured kernel is filed in them."""

import json
import sqlite3
import tarfile
from contextlib import closing

import pytest
from defaults.foreign_files import clblast_run, defaults_from, write
from defaults.results_files import gpu, merged, problem, tuning_database
from hypothesis import given, settings
from hypothesis import strategies as st

from tunesmith.errors import InputError, TunesmithError
from tunesmith.formats.clblast.export import export_clblast
from tunesmith.formats.clblast.families import PRECISIONS
from tunesmith.formats.clblast.header_reader import read_header
from tunesmith.formats.clblast.header_writer import Table, header_files
from tunesmith.formats.clblast.names import Spelling

HEADER = """// A comment { with a brace
namespace clblast { namespace database {
const DatabaseEntry Xaxpy%(word)s = {
  "Xaxpy", Precision::k%(word)s, {"VW", "WGS", "WPT"}, {
    { kDeviceTypeGPU, "AMD", {
        { "gfx90a:xnack-", {
          { Name{"Card // 1     "}, Params{ 1, 64, 2, 0, 0 } },
          { kDeviceNameDefault    , Params{ 8, 32, 1, 0, 0 } } } },
        { "gfx90a:xnack+", { { Name{"Card // 1"}, Params{ 2, 64 } } } },
    } },
    { kDeviceTypeGPU, "NVIDIA", {
        { "SM8.0", { { Name{"A"}, Params{ 4, 4, 4 } }, {kDeviceNameDefault, Params{ 5, 5, 5 }} } },
        { "default", { { kDeviceNameDefault, Params{ 6, 6, 6 } } } } } },
    { kDeviceTypeAll, "default", { { "default", { { kDeviceNameDefault, Params{ 7, 7, 7 } } } } } },
  }
};
} }
"""
STATED = {
    "GPU/AMD/gfx90a:xnack-/Card // 1": [1, 64, 2],
    "GPU/AMD/gfx90a:xnack-/default": [8, 32, 1],
    "GPU/AMD/gfx90a:xnack+/Card // 1": [2, 64, 0],
    "GPU/NVIDIA/SM8.0/A": [4, 4, 4],
    "GPU/NVIDIA/SM8.0/default": [5, 5, 5],
    "GPU/NVIDIA/default/default": [6, 6, 6],
    "default/default/default/default": [7, 7, 7],
}
AXPY = {"VW": [1, 2], "WGS": [64], "WPT": [1]}
TIMES = {(1, 64, 1): 2.0, (2, 64, 1): 1.0}


def rows_in(text):
    kernel, *batches = read_header("a.hpp", text)
    rows = {"/".join([*key, "default"]): values for *key, values in kernel.details["defaults"]}
    return rows | {"/".join(b.device_details.values()): [*b.choice.values()] for b in batches}


def exported(defaults, name="xaxpy_32"):
    export_clblast(defaults, out := defaults.parent / "out")
    return rows_in((out / f"database/kernels/{name.rpartition('_')[0]}/{name}.hpp").read_text())


def axpy(name="XaxpyFastest", code="#define PRECISION 32\n", parameters=AXPY, **spec):
    baseline = {key: values[0] for key, values in parameters.items()}
    kernel = problem(code, kernel=name, parameters=parameters, baseline=baseline, **spec)
    return kernel.model_copy(update={"name": name})


def measured(folder, kernel=None, times=TIMES, device=None):
    return tuning_database(folder / "here.db", device or gpu("A"), times, kernel or axpy())


@pytest.fixture
def headers(tmp_path):
    for digits, word in PRECISIONS.items():
        write(tmp_path / f"kernels/xaxpy/xaxpy_{digits}.hpp", HEADER % {"word": word})
    write(tmp_path / "kernels/xaxpy/xaxpy.hpp", "extern const DatabaseEntry XaxpyHalf;")
    return tmp_path / "kernels"


def test_with_nothing_measured_the_export_holds_the_rows_that_went_in(tmp_path, headers, caplog):
    with tarfile.open(tmp_path / "kernels.tar.gz", "w:gz") as archive:
        archive.add(headers, "kernels")
    defaults = defaults_from(tmp_path, tmp_path / "kernels.tar.gz")
    assert all(exported(defaults, f"xaxpy_{digits}") == STATED for digits in PRECISIONS)
    assert "no results to import" not in caplog.text and "copying" not in caplog.text
    assert exported(defaults_from(tmp_path / "next", defaults)) == STATED


def test_a_measurement_replaces_just_its_devices_row(tmp_path, headers):
    others = write(tmp_path / "adreno.json", clblast_run({128: 1.0}))
    defaults = defaults_from(tmp_path, headers, others, tuning=[measured(tmp_path)])
    adreno = "GPU/QUALCOMM/OpenCL C 3.0 Adreno(TM) 730"
    added = [f"{adreno}/QUALCOMM Adreno(TM)", f"{adreno}/default", "GPU/QUALCOMM/default/default"]
    changes = {"GPU/NVIDIA/SM8.0/A": [2, 64, 1]} | {key: [1, 128, 1] for key in added}
    assert exported(defaults) == STATED | changes
    assert exported(defaults, "xaxpy_64") == STATED


@pytest.mark.parametrize(("time", "width"), [(0.5, 4), (1.5, 2)])
def test_of_two_specs_for_one_family_the_faster_gets_the_row(tmp_path, time, width):
    other = axpy("XaxpyFaster", parameters=AXPY | {"VW": [4]})
    second = tuning_database(tmp_path / "more/here.db", gpu("A"), {(4, 64, 1): time}, other)
    rows = exported(merged(tmp_path, [measured(tmp_path), second]))
    assert rows["GPU/NVIDIA/SM8.0/A"] == [width, 64, 1]


def test_without_the_headers_a_warning_says_what_copying_would_drop(tmp_path, caplog):
    exported(merged(tmp_path, [measured(tmp_path)]))
    assert "xaxpy: copying these headers over CLBlast's drops the row" in caplog.text


@pytest.mark.parametrize(
    ("kernel", "header"),
    [
        (
            axpy(code="#define PRECISION 3232\n#ifndef PRECISION\n#define PRECISION 32"),
            "xaxpy_3232",
        ),
        (
            axpy("mine", "", clblast={"family": "Xaxpy", "precision": "complex double"}),
            "xaxpy_6464",
        ),
        (axpy("mine", "#define PRECISION 64"), "xaxpy_64"),
        (
            axpy(code="#define WPT 1", parameters={"VW": [1, 2], "WGS": [64], "PRECISION": [16]}),
            "xaxpy_16",
        ),
    ],
)
def test_family_and_precision_are_stated_or_derived(tmp_path, headers, kernel, header):
    last = [*kernel.spec.parameters.values()][-1][0]
    local = measured(tmp_path, kernel, {(1, 64, last): 2.0, (2, 64, last): 1.0})
    defaults = defaults_from(tmp_path, headers, tuning=[local])
    assert exported(defaults, header)["GPU/NVIDIA/SM8.0/A"] == [2, 64, 1]
    assert exported(defaults) == STATED
    [section] = json.loads((tmp_path / "out/database.json").read_text())["sections"]
    assert f"{section['kernel_family']}_{section['precision']}" == header
    assert section["parameter_names"] == ["VW", "WGS", "WPT"]


@pytest.mark.parametrize(
    ("kernel", "message"),
    [
        (axpy("mine", ""), "in none of the families"),
        (axpy(clblast={"family": "xaxpi"}), "no family `xaxpi`; did you mean `xaxpy`"),
        (axpy(code="#define PRECISION 128"), "no precision `128`"),
        (axpy(clblast={"precision": 64}), "states the precision 64, but it is built as 32"),
        (axpy(parameters={"VW": [1, 2], "WGS": [64], "UNROLL": [1]}), "no parameter UNROLL"),
        (axpy("XgemvFast"), "xgemv_fast has no parameter VW"),
    ],
)
def test_an_entry_that_clblast_would_never_read_is_an_error(tmp_path, headers, kernel, message):
    with pytest.raises(TunesmithError, match=f"would never read {kernel.name}.*{message}"):
        exported(defaults_from(tmp_path, headers, tuning=[measured(tmp_path, kernel)]))


@pytest.mark.parametrize(
    ("reported", "written"),
    [("Arm", "Arm"), ("Intel Inc.", "Intel Inc."), ("Intel(R) Corporation", "Intel")],
)
def test_the_vendor_is_written_as_clblast_will_see_it(tmp_path, reported, written):
    device = gpu("G", reported, "").model_copy(update={"reported_vendor": reported})
    rows = exported(merged(tmp_path, [measured(tmp_path, device=device)]))
    assert rows[f"GPU/{written}/default/G"] == rows[f"GPU/{written}/default/default"] == [2, 64, 1]


@pytest.mark.parametrize(
    ("change", "row"),
    [
        (
            "UPDATE defaults SET serves = 'n % 2 == 0' WHERE parameters LIKE '%\"VW\":2%'",
            [1, 64, 1],
        ),
        (
            "UPDATE defaults SET parameters = json_set(parameters, '$.RW_UNROLL', 3 - rank)",
            [1, 64, 1],
        ),
        (
            "INSERT INTO refusals (version, size, level) SELECT version, '{}', 'global' FROM best",
            [4, 4, 4],
        ),
    ],
)
def test_only_what_is_right_at_every_size_is_exported(tmp_path, headers, change, row):
    defaults = defaults_from(tmp_path, headers, tuning=[measured(tmp_path)])
    with closing(sqlite3.connect(defaults)) as connection, connection:
        connection.execute(change)
    assert exported(defaults)["GPU/NVIDIA/SM8.0/A"] == row


@pytest.mark.parametrize(
    ("old", "new", "message"),
    [
        ("4, 4, 4", "4, -4, 4", ":12: expected whole numbers"),
        ("4, 4, 4", "4 4, 4", ":12: expected whole numbers"),
        ("kDeviceTypeAll", "kDeviceTypeFPGA", ":14: expected one of kDeviceTypeCPU"),
        ("Precision::kHalf", "Precision::kQuad", ":4: expected a precision"),
        ("  }\n};", "};", ":15: the braces of the entry do not match"),
        ('{"VW", "WGS", "WPT"}, ', "", ":3: expected, in braces as CLBlast 1.1"),
    ],
)
def test_a_damaged_header_is_refused_with_its_line(old, new, message):
    with pytest.raises(InputError, match=message):
        rows_in((HEADER % {"word": "Half"}).replace(old, new))


LIVE = HEADER % {"word": "Half"}
DEAD = LIVE.replace("4, 4, 4", "9, 9, 9")


@pytest.mark.parametrize(
    "text",
    [
        f"#if 0\n{DEAD}#else\n{LIVE}#endif\n",
        f"# if (1) // on\n{LIVE}#elif X\n{DEAD}#else\n{DEAD}#endif",
        f"#if false\n#ifdef X\n{DEAD}#endif\n#elif 2\n{LIVE}#endif\n",
        f"#ifndef XAXPY_H\n#define XAXPY_H\n{LIVE}#endif\n",
        f"#ifdef _MSC_VER\n#pragma warning(disable: 4100)\n#endif\n{LIVE}",
        LIVE.replace('{ Name{"A"}', '\n#if 0\n{ Name{"A"}, Params{ 9 } },\n#endif\n{ Name{"A"}'),
        LIVE.replace('{ Name{"A"}', '// \\\n{ Name{"A"}, Params{ 9 } },\n{ Name{"A"}'),
    ],
)
def test_only_rows_that_a_compiler_would_see_are_read(text):
    assert rows_in(text) == STATED


@pytest.mark.parametrize(
    ("text", "message"),
    [
        (f"\n#ifdef OLD\n{DEAD}#else\n{LIVE}#endif\n", ":2: macros decide which rows count"),
        (LIVE.replace("4, 4, 4", "4,\n#if X\n8,\n#endif\n4"), ":13: macros decide"),
        (f"#if 1\n{LIVE}", ":1: this conditional has no `#endif`"),
        (f"#else\n{LIVE}", ":1: `#else` has no `#if`"),
    ],
)
def test_rows_that_macros_decide_are_refused_with_the_line(text, message):
    with pytest.raises(InputError, match=message):
        rows_in(text)


@pytest.mark.parametrize("ending", ["\r\n", "\r"])
def test_any_line_ending_reads_the_same(ending):
    assert rows_in((HEADER % {"word": "Half"}).replace("\n", ending)) == STATED


_WORDS = st.text('aZ "\\?/*{},é', min_size=1, max_size=20).filter(lambda text: text == text.strip())
_SPELLINGS = st.builds(Spelling, st.sampled_from(["CPU", "accelerator"]), _WORDS, _WORDS, _WORDS)


@settings(max_examples=50, derandomize=True)
@given(st.dictionaries(_SPELLINGS, st.lists(st.integers(0, 2**40), min_size=2, max_size=2)))
def test_what_is_written_is_read(rows):
    files = header_files("xdot", dict.fromkeys(PRECISIONS, Table(("WGS1", "WGS2"), rows)))
    _, *batches = read_header("a.hpp", files["xdot_16.hpp"])
    assert {(*b.device_details.values(),): [*b.choice.values()] for b in batches} == rows
