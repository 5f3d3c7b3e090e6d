"""`tunesmith init`, and runs of what it writes."""

import sqlite3
from contextlib import closing
from pathlib import Path

import pytest
import yaml
from projects import cpu_device

from tunesmith.cli.starter import init
from tunesmith.cli.starter.survey import survey
from tunesmith.errors import TunesmithError
from tunesmith.opencl.discovery import full_name
from tunesmith.settings.config import load_config
from tunesmith.specs.loading import load_spec

TILED = """
#ifndef TILE
#define TILE 8
#endif
#ifndef GAIN
#define GAIN 3
#endif
kernel void flip(global const float* in, global float* out, int width, int height) {
    local float tile[TILE][TILE];
    int x = get_global_id(0), y = get_global_id(1);
    tile[get_local_id(1)][get_local_id(0)] = in[y * width + x];
    barrier(CLK_LOCAL_MEM_FENCE);
    out[x * height + y] = GAIN * tile[get_local_id(1)][get_local_id(0)];
}
"""
TUNING = "results/tuning/cpu/tree.db"
SCALE = "kernel void scale(global float* a, float by) { a[get_global_id(0)] *= by; }\n"


@pytest.fixture(autouse=True)
def here(tmp_path, monkeypatch):
    (tmp_path / "work").mkdir()
    monkeypatch.chdir(tmp_path / "work")
    return tmp_path / "work"


def write(files):
    for name, text in files.items():
        Path(name).parent.mkdir(parents=True, exist_ok=True)
        Path(name).write_text(text)


def tuned(sql="SELECT DISTINCT kernel FROM best"):
    with closing(sqlite3.connect(TUNING)) as database:
        return [row[0] for row in database.execute(sql)]


def test_an_empty_folder_gets_an_example_with_a_spec():
    init()
    [kernel] = survey("mine", load_config({}).sources["mine"]).records
    assert (kernel.name, kernel.status) == ("axpy", "ok")
    assert "axpy.py" in kernel.spec


def test_a_folder_with_kernels_gets_a_config_for_them():
    write({"src/a.cl": SCALE})
    init()
    assert [source.path for source in load_config({}).sources.values()] == [Path()]
    assert not Path("kernels").exists()


def test_a_config_finds_includes_and_hints_at_defines():
    tree = "../my lib: #1"
    write(
        {
            f"{tree}/cl/a.cl": '#include "deep/one.h"\n#include "two.h"\n' + SCALE,
            f"{tree}/cl/b.cl": "kernel void b(global REAL* a) { a[0] = 1; }",
            f"{tree}/cl/c.cl": '#include "lost.h"\nkernel void c() {}',
            f"{tree}/cl/support/deep/one.h": "",
            f"{tree}/include/two.h": "",
        }
    )
    init(Path(tree, "cl"))
    [source] = load_config({}).sources.values()
    assert {*source.include} == {Path(tree, "cl/support"), Path(tree, "include")}
    assert not source.defines
    text = Path("config.yaml").read_text()
    assert "#   REAL: ..." in text
    assert "# skip_includes: [lost.h]" in text


@pytest.mark.slow
def test_starter_specs_run_as_they_are(here, snakemake):
    write({"../tree/flip.cl": TILED, "../tree/scale.cl": SCALE})
    Path("../tree").chmod(0o555)
    init(Path("../tree"), kernel="flip")
    init(kernel="scale")
    spec = load_spec(Path("specs/flip.tune.yaml"))
    assert (spec.parameters, spec.baseline) == ({"TILE": (2, 4, 8, 16, 32)}, {"TILE": 8})
    assert [*map(str, spec.local_size)] == ["TILE", "TILE"]
    devices = f"devices={{cpu: {{match: '{full_name(cpu_device())}'}}}}"
    snakemake(here, TUNING, "--config", "tune={evaluations: 3, seconds: 2}", devices)
    assert sorted(tuned()) == ["flip", "scale"]
    assert tuned("SELECT DISTINCT status FROM trials") == ["ok"]
    assert {path.name for path in Path("results/journal/@screening").iterdir()} == {*tuned()}


def test_a_spec_goes_beside_its_kernel_and_names_its_file():
    write({"cl/a.cl": SCALE, "cl/b.cl": SCALE.replace("*=", "+=")})
    init(Path("cl"))
    with pytest.raises(TunesmithError, match="choose one with --file"):
        init(kernel="scale")
    init(kernel="scale", file="b.cl")
    assert yaml.safe_load(Path("cl/b.scale.tune.yaml").read_text())["file"] == "b.cl"
    with pytest.raises(TunesmithError, match="has a spec already"):
        init(kernel="scale", file="b.cl")
    with pytest.raises(TunesmithError, match="did you mean `scale`"):
        init(kernel="scael")


@pytest.mark.parametrize("name", ["config.yaml", "kernels/axpy.py"])
def test_nothing_is_overwritten(name, here):
    write({name: "mine"})
    with pytest.raises(TunesmithError, match="exists"):
        init()
    assert [path for path in here.rglob("*") if path.is_file()] == [here / name]
    assert Path(name).read_text() == "mine"


def test_a_path_without_kernels_writes_nothing(here):
    with pytest.raises(TunesmithError, match="`nowhere` does not exist"):
        init(Path("nowhere"))
    assert not [*here.iterdir()]
