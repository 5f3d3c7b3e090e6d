import shutil
from pathlib import Path

import pytest
from extract.harness import kernel, write

from tunesmith.extract.sources.fingerprint import fingerprint
from tunesmith.settings.sources import Source
from tunesmith.storage.corpus import read_kernels

PROJECT = {
    "config.yaml": "sources: {mine: {path: ., include: ../headers}}\nexports: clgen",
    "k.cl": '#include "n.h"\n#include <far.h>\n' + kernel("k", "a[0] = N * TILE;"),
    "n.h": "#define N 1\n",
    "k.tune.yaml": "kernel: k\nparameters: {TILE: [1, 2]}\nreference: k.py:answer",
    "k.py": "import helper\ndef answer(a): pass",
    "helper.py": "",
    "other.cl": kernel("other"),
    "main.cpp": "int main() {}",
    "../headers/far.h": "",
    "../headers/idle.h": "",
}


@pytest.mark.parametrize(
    ("name", "matters"),
    [
        *(
            (name, True)
            for name in ("k.cl", "n.h", "k.py", "helper.py", "new.cl", "../headers/far.h")
        ),
        *((name, False) for name in ("main.cpp", "notes.txt", "results/a.cl", ".snakemake/a.cl")),
        ("../headers/idle.h", False),
    ],
)
def test_what_makes_an_extraction_stale(tmp_path, monkeypatch, name, matters):
    write(tmp_path / "project", PROJECT)
    monkeypatch.chdir(tmp_path / "project")
    source = Source(path=Path(), include=[Path("../headers")])
    before = fingerprint("mine", source)
    write(Path(), {name: PROJECT.get(name, "") + "\n\n"})
    assert (fingerprint("mine", source) != before) == matters


@pytest.mark.slow
def test_the_workflow_reruns_just_when_it_must(tmp_path, snakemake):
    folder, target = tmp_path / "my project", "results/export/clgen/mine.db"
    write(folder, PROJECT)
    assert "Kernels           2" in snakemake(folder, target)
    folder = Path(shutil.move(folder, tmp_path / "moved"))
    assert "Nothing to be done" in snakemake(folder, target)
    (folder / "other.cl").unlink()
    snakemake(folder, "results/corpus/mine.db")
    assert [each.name for each in read_kernels(folder / "results/corpus/mine.db")] == ["k"]


def test_a_mistake_in_a_spec_stops_the_run_before_any_work(tmp_path, snakemake):
    write(tmp_path / "project", PROJECT | {"k.tune.yaml": "kernel: k\nparamters: {}"})
    output = snakemake(tmp_path / "project", "results/corpus/mine.db", ok=False)
    assert "k.tune.yaml:2: paramters: unknown key" in output
    assert not (tmp_path / "project/results").exists()
