import hashlib
import json
import sqlite3
from contextlib import closing

import pytest
from extract.harness import Corpus, kernel

from tunesmith.formats.clgen import export_clgen

ORIGINAL = """
#define STEP 2
float twice(float x) { return STEP * x; }
kernel void k(global float* a, int n) { int i = get_global_id(0), j = n; a[i] = twice(a[j]); }
"""
RESTYLED = """
#  define STEP   2  // two
float twice( float value ){return STEP*value;}
kernel void k(global float *data,
              int count) {
    /* one element */
    int at = get_global_id(0), from = count;
    data[at] = twice(data[from]);
}
"""


def test_duplicates_merge_and_keep_their_origins(tmp_path):
    labels = [{"files": "ref/*", "benchmark": "stream", "oracle": True}]
    files = {"a.cl": ORIGINAL, "b.cl": ORIGINAL, "ref/c.cl": RESTYLED}
    corpus = Corpus(tmp_path, files, labels=labels)
    assert [each.origin for each in corpus.all] == ["a.cl"]
    assert [tuple(row.values())[1:] for row in corpus.query("SELECT * FROM origins")] == [
        ("a.cl", 4, None, 0),
        ("b.cl", 4, None, 0),
        ("ref/c.cl", 4, "stream", 1),
    ]
    assert corpus.query("SELECT benchmark, oracle FROM kernels") == [
        {"benchmark": "stream", "oracle": 1}
    ]
    assert "3 (2 unique)" in corpus.log[-1] and "1 (found in 3 places)" in corpus.log[-1]


@pytest.mark.parametrize(
    ("template", "one", "other"),
    [
        ("int i = 0, j = 1; a[0] = @;", "i", "j"),
        ("a[0] = @(a[1], 2);", "min", "max"),
        ("{ int @ = 0; } a[0] = @(a[1], 2);", "min", "max"),
        ("int2 v = 0; int @ = 0; a[0] = v.@;", "x", "y"),
        ("a[0] = a[1] * @;", "INT_MAX", "INT_MIN"),
        ("int i = 1; a[0] = i@a[1];", "+ +", "++ +"),
        ('printf("@");', "a b", "a  b"),
        ("int x = 1; { int @ = 2; a[0] = OUTER; }", "x", "y"),
        ("{ int @ = 2; a[0] = limit; }", "limit", "y"),
        ("struct { int @; } s = {1, 2}; a[0] = s.x;", "x, y", "y, x"),
        ("int2 v = 0; int @ = 0; a[0] = GET(v, @);", "x", "y"),
        ("a[0] = @;", "1.0f / 3", "1.0 / 3"),
    ],
)
def test_different_kernels_of_one_name_stay_apart(tmp_path, template, one, other):
    prelude = "#define OUTER x\n#define GET(v, m) v.m\nconstant int limit = 1;\n"
    files = {
        f"{n}.cl": prelude + kernel("k", template.replace("@", word))
        for n, word in enumerate([one, other])
    }
    assert len(Corpus(tmp_path, files).all) == 2


def test_features_and_search(tmp_path):
    body = "local int t[4]; for (;;) barrier(CLK_LOCAL_MEM_FENCE); a[get_global_id(1)] = 0; // if"
    corpus = Corpus(tmp_path, {"k.cl": kernel("waits", body) + kernel("plain")})
    (found,) = corpus.query(
        "SELECT * FROM kernels WHERE rowid IN (SELECT rowid FROM kernels_fts('barrier'))"
    )
    features = json.loads(found["features"])
    assert found["name"] == "waits"
    wanted = {"loops": 1, "barriers": 1, "local_memory": 1, "dimensions": 2, "branches": 0}
    assert {name: features[name] for name in wanted} == wanted


def test_the_clgen_export_reads_back(tmp_path):
    files = {
        "k.cl": kernel("k", "a[0] = TILE;") + kernel("bad", "oops();"),
        "k.tune.yaml": "kernel: k\nparameters: {TILE: [8, 16]}",
    }
    corpus = Corpus(tmp_path, files)
    first, second = tmp_path / "again/src/first.db", tmp_path / "second.db"
    export_clgen(corpus.path, first)
    export_clgen(corpus.path, second)
    assert first.read_bytes() == second.read_bytes()
    with closing(sqlite3.connect(first)) as database:
        good, bad = database.execute("SELECT * FROM PreprocessedFiles ORDER BY status")
    assert good[:2] == (hashlib.sha1(good[2].encode()).hexdigest(), 0)
    assert bad[1] == 1 and "undeclared identifier 'oops'" in bad[2]
    (read_back,) = Corpus(tmp_path / "again", path="first.db").all
    assert read_back.code == "#define TILE 8\n" + kernel("k", "a[0] = TILE;")
