import io
import json
import sqlite3
import sys
import tarfile
import zipfile
from contextlib import closing

import pytest
from extract.harness import Corpus, kernel, write

from tunesmith.errors import TunesmithError


def test_trees_and_globs(tmp_path):
    files = {
        "caf\udce9.CL": kernel("upper"),
        "deep/b.cl": kernel("deep"),
        "deep/old/c.cl": kernel("old"),
        ".git/d.cl": kernel("hidden"),
        "env/pyvenv.cfg": "",
        "env/e.cl": kernel("installed"),
        "README.md": kernel("documented"),
    }
    assert {*Corpus(tmp_path, files, exclude="deep/old").kernels} == {"upper", "deep"}
    assert [each.origin for each in Corpus(tmp_path, path="deep/**/*.cl").all] == [
        "b.cl",
        "old/c.cl",
    ]


@pytest.mark.parametrize(
    ("path", "message"),
    [("absent", "does not exist"), ("*.ocl", "matches no file"), ("", "holds no OpenCL C")],
)
def test_a_path_without_kernels_is_an_error(tmp_path, path, message):
    with pytest.raises(TunesmithError, match=f"sources.mine.path: .*{message}"):
        Corpus(tmp_path, {"notes.txt": "nothing"}, path=path)


def test_string_literals(tmp_path):
    files = {
        "host.cpp": r"""
// "kernel void commented(global int* a) {}"
char quote = '"';
const char* raw = R"cl(kernel void raw(global int* a) { printf(")\""); })cl";
const char* adjacent = "#define N 2\n"  /* why */
    "kernel void adjacent(global int* a)\n" "{ a[0] = N;\x20}";
const char* lines[] = {"kernel void lines(global int* a) {\n", "a[0] = 3;\n", "}\n"};
const char* text = STRINGIFY(
kernel void stringified(global int* a) { a[0] = 4; }
);
""",
        "host.py": '''
"""kernel void documented(global int* a) {}"""
HELPER = "int five(void) { return 5; }"
build("""kernel void triple(global int* a) { a[0] = five(); }""")
build("kernel void " "added(global int* a)" + "{ a[0] = 6; }")
def later(n):
    return f"kernel void filled(global int* a) {{ int n = 0; a[0] = {n}; }}"
''',
        "blas/common.opencl": '// Licence\nR"(\ntypedef float real;\n)"\n',
        "blas/level1/axpy.opencl": 'R"(\n__kernel\n)"\nR"(void axpy(__global real* a) {}\n)"',
    }
    corpus = Corpus(tmp_path, files)
    assert {*corpus.kernels} == {
        "raw",
        "adjacent",
        "lines",
        "stringified",
        "triple",
        "added",
        "axpy",
    }
    assert "HOST_n" in corpus.rejected["filled"]["missing"] and len(corpus.rejected) == 1
    lines = corpus.query("SELECT name, line FROM origins JOIN kernels ON id = kernel_id")
    assert {"name": "adjacent", "line": 6} in lines


def pack(path, files):
    path.parent.mkdir(exist_ok=True)
    if path.suffix == ".zip":
        with zipfile.ZipFile(path, "w") as archive:
            for name, text in files.items():
                archive.writestr(name, text)
        return
    with tarfile.open(path, "w:gz") as archive:
        for name, text in files.items():
            member = tarfile.TarInfo(name)
            member.size = len(text)
            archive.addfile(member, io.BytesIO(text.encode()))
        link = tarfile.TarInfo("link.cl")
        link.type, link.linkname = tarfile.SYMTYPE, str(path.parent / "beside.cl")
        archive.addfile(link)


@pytest.mark.parametrize("name", ["all.zip", "all.tar.gz"])
def test_archives_unpack_into_their_own_folder(tmp_path, name):
    members = {
        "lib/k.cl": '#include "n.h"\n' + kernel("k", "a[0] = N * TILE;"),
        "lib/n.h": "#define N 1",
        "lib/k.tune.yaml": "kernel: k\nparameters: {TILE: 2}",
        "../up.cl": kernel("up"),
        f"{tmp_path}/absolute.cl": kernel("absolute"),
    }
    pack(tmp_path / "src" / name, members)
    corpus = Corpus(tmp_path, {"beside.cl": kernel("beside")}, path=name)
    assert [(each.origin, each.spec.kernel) for each in corpus.all] == [("lib/k.cl", "k")]
    assert "outside its archive" in corpus.rejected["../up.cl"]["reason"]
    assert {path.name for path in tmp_path.rglob("*.cl")} == {"k.cl", "beside.cl"}


def test_a_damaged_or_huge_archive_is_an_error(tmp_path, monkeypatch):
    with pytest.raises(TunesmithError, match=r"bad\.tgz: cannot be unpacked"):
        Corpus(tmp_path, {"bad.tgz": "text"}, path="bad.tgz")
    monkeypatch.setattr("tunesmith.archives.MAX_ARCHIVE_BYTES", 10)
    pack(tmp_path / "src/big.zip", {"small.h": "", "k.cl": kernel("k")})
    with pytest.raises(TunesmithError, match="more than the limit"):
        Corpus(tmp_path, path="big.zip")
    assert not [*tmp_path.rglob("small.h")]


def test_a_clgen_database(tmp_path):
    write(tmp_path, {"src/other.db": ""})
    with closing(sqlite3.connect(tmp_path / "src/clgen.db")) as database, database:
        database.execute("CREATE TABLE ContentFiles (id TEXT, contents TEXT)")
        database.execute("CREATE TABLE PreprocessedFiles (id TEXT, status INTEGER, contents TEXT)")
        two = kernel("A", "a[0] = 2;") + kernel("A", "a[0] = 3;") + "kernel void A(global int* a) {"
        database.executemany("INSERT INTO ContentFiles VALUES (?, ?)", [("x", two), ("y", None)])
        rows = [("x", 0, kernel("B")), ("y", 1, f"error in {kernel('C')}")]
        database.executemany("INSERT INTO PreprocessedFiles VALUES (?, ?, ?)", rows)
    corpus = Corpus(tmp_path, path="clgen.db")
    assert [(each.name, each.origin) for each in corpus.all] == [
        *[("A", "clgen.db/ContentFiles/x")] * 2,
        ("B", "clgen.db/PreprocessedFiles/x"),
    ]
    assert corpus.rejected["A"]["status"] == "truncated"
    with pytest.raises(TunesmithError, match="is not a CLgen database"):
        Corpus(tmp_path, path="other.db")


GENERATOR = """
import json, pathlib, sys
here, seed, count = pathlib.Path(__file__).parent, int(sys.argv[1]), int(sys.argv[2])
if seed == 12 and (here / "fail").exists():
    sys.exit(3)
with (here / "calls").open("a") as calls:
    print(seed, file=calls)
for n in range(count):
    print(json.dumps(f"Here:\\nkernel void k(global int* a) {{ a[{seed}] = {n}; }}"))
"""


def test_a_sampler_resumes(tmp_path):
    write(tmp_path, {"generate.py": GENERATOR, "fail": ""})
    command = f"'{sys.executable}' -S '{tmp_path}/generate.py' {{seed}} $TUNESMITH_COUNT"
    settings = {"command": command, "batch": 2, "seed": 10}
    with pytest.raises(TunesmithError, match="ended with status 3"):
        Corpus(tmp_path, samples=7, **settings)
    (tmp_path / "fail").unlink()
    (store,) = tmp_path.glob("results/samples/mine/*.jsonl")
    with store.open("a") as file:
        file.write(json.dumps(["half a line"])[:-3])
    assert len(Corpus(tmp_path, samples=7, **settings).all) == 7
    assert len(Corpus(tmp_path, samples=3, **settings).all) == 3
    assert (tmp_path / "calls").read_text().split() == ["10", "11", "12", "13"]


def test_a_sampler_of_plain_text_and_a_silent_one(tmp_path):
    command = "echo 'kernel void k{seed}(global int* a) {}'"
    assert {*Corpus(tmp_path, command=command, samples=2).kernels} == {"k0", "k1"}
    with pytest.raises(TunesmithError, match="printed nothing"):
        Corpus(tmp_path, command="true", samples=1)
