"""The export for clDNN has none of the faults of that project's own generator."""

import re

import pytest
from cpp_programs import compile_program, run

from tunesmith.cli.cldnn import cldnn
from tunesmith.errors import TunesmithError
from tunesmith.formats.cldnn import export_cldnn
from tunesmith.settings.sources import Source

CONSUMER = """
#include <fstream>
#include <map>
#include <string>
int main(int, char** argv) {
  const std::multimap<std::string, std::string> primitives = {
#include "db.inc"
  };
  for (auto& [name, text] : primitives) std::ofstream(argv[1] + name, std::ios::binary) << text;
}
"""
VERBATIM = {
    "a.cl": b"trailing   \r\n\r\n\r\nno end",
    "a.clamp.cl": b')__krnl" ??/ \xe9\xff\n',
    "commented.cl": b'/*\n#include "absent.h"\n*/\n// #include "absent.h"\n',
    "long.cl": (b"x" * 100 + b"\n") * 700 + b"y" * 40_000,
    "empty.cl": b"",
}
INCLUDING = {
    "forms.cl": b'\xef\xbb\xbf#include "inc/one.h"\r\n # include "inc/2.h"\n#include <inc/3.h>\n',
    "branches.cl": b'#if A\n#include "inc/3.h"\n#else\n'
    b'#include "inc/3.h"\n#endif\n#include "inc/3.h"',
    "cycle.cl": b'#include "inc/back.h"\nroot\n',
    "system.cl": b'#include <driver.h>\n#if 0\n#include "absent.h"\n#endif\n',
    "inc/one.h": b"one",
    "inc/2.h": b'#include "one.h"\n#include "../../outside.h"\ntwo // \xe9\n',
    "inc/3.h": b"three\n",
    "inc/back.h": b'#include "../cycle.cl"\nback\n',
    "../outside.h": b"outside\n",
}


def export(folder, files):
    (folder / "cl").mkdir(exist_ok=True)
    for name, content in files.items():
        (folder / "cl" / name).parent.mkdir(exist_ok=True)
        (folder / "cl" / name).write_bytes(content)
    cldnn(folder / "cl", folder / "out", "db.inc")
    return folder / "out" / "db.inc"


@pytest.fixture(scope="module")
def embedded(tmp_path_factory):
    folder = tmp_path_factory.mktemp("cldnn")
    target = export(folder, VERBATIM | INCLUDING)
    (folder / "main.cpp").write_text(CONSUMER)
    (folder / "seen").mkdir()
    program = compile_program([folder / "main.cpp"], target.parent, folder / "main", opencl=False)
    run(program, f"{folder}/seen/")
    return folder


def words(embedded, name, *flags):
    return run("g++", "-E", "-P", "-x", "c", *flags, embedded / "seen" / name).split()


def test_text_without_includes_is_kept_byte_for_byte(embedded):
    for name, content in VERBATIM.items():
        assert (embedded / "seen" / name.removesuffix(".cl")).read_bytes() == content


def test_each_header_counts_once_however_it_is_included(embedded):
    assert words(embedded, "forms") == ["one", "outside", "two", "three"]
    assert words(embedded, "branches", "-DA=1") == words(embedded, "branches") == ["three"]
    assert words(embedded, "cycle") == ["back", "root"]


def test_kernels_that_are_compiled_together_each_get_their_headers(embedded):
    (embedded / "seen" / "batch").write_bytes((embedded / "seen" / "branches").read_bytes() * 2)
    assert words(embedded, "batch") == ["three", "three"]


def test_what_has_no_file_is_left_for_the_driver(embedded):
    text = (embedded / "seen" / "system").read_bytes()
    assert text.split() == INCLUDING["system.cl"].split()


def test_entries_are_sorted_and_within_msvcs_limits(embedded):
    text = (embedded / "out" / "db.inc").read_text()
    names = re.findall(r'^\{"(.*)",$', text, re.MULTILINE)
    assert names == sorted(names)
    assert len(names) == 9
    for piece in re.split(r"\n\+ |\(std::string\)", text):
        assert len(re.sub(r'"\n"|\\(?=n)', "", piece)) <= 16380


def test_unchanged_output_is_not_written_again(embedded):
    stamp = (embedded / "out" / "db.inc").stat().st_mtime_ns
    assert export(embedded, {}).stat().st_mtime_ns == stamp


def test_the_workflows_export_reads_nothing_outside_a_source(embedded, tmp_path):
    with pytest.raises(TunesmithError, match="outside"):
        export_cldnn((Source(path=embedded / "cl"),), tmp_path / "db.inc")
    export_cldnn((Source(path=embedded / "cl", include=[embedded]),), tmp_path / "db.inc")


@pytest.mark.parametrize(
    ("files", "message"),
    [
        ({"notes.txt": b""}, "no .cl file"),
        ({"a.cl": b'\n#include "absent.h"\n'}, 'a.cl:2: cannot find the include "absent.h"'),
        ({"a.cl": "text".encode("utf-16")}, "UTF-16"),
        ({"a.cl": b"1", "a.CL": b"2"}, "the same name"),
    ],
)
def test_mistakes_are_named(tmp_path, files, message):
    with pytest.raises(TunesmithError, match=message):
        export(tmp_path, files)
