"""examples/clblast, on a small tree that is laid out as CLBlast's is."""

import runpy
import shutil

import numpy as np
import pytest
import yaml
from defaults.foreign_files import write
from projects import ROOT, Project

from tunesmith.formats.clblast.families import PARAMETERS, PRECISIONS, family_of_kernel
from tunesmith.formats.clblast.header_reader import read_header
from tunesmith.formats.clblast.header_writer import Table, header_files
from tunesmith.formats.clblast.names import Spelling
from tunesmith.specs.loading import load_spec

EXAMPLE = ROOT / "examples/clblast"
KERNELS = {
    "common.opencl": """
        #if PRECISION == 3232
        typedef float2 real;
        #else
        typedef float real;
        #endif""",
    "level1/level1.opencl": """
        #if !defined(ON_A_CPU) && defined(TUNESMITH_TYPE_CPU)
        #error the device's defines did not arrive
        #endif
        real scaled(real alpha, real x) { return alpha * x; }""",
    "level1/xaxpy.opencl": """
        kernel void XaxpyFastest(int n, real arg_alpha, global const real* xgm, global real* ygm) {
          for (int i = get_global_id(0); i < n; i += get_global_size(0))
            ygm[i] += scaled(arg_alpha, xgm[i]);
        }""",
}


def test_every_family_with_a_kernel_has_a_spec_with_its_parameters():
    specs = [load_spec(path) for path in (EXAMPLE / "specs").glob("*.tune.yaml")]
    found = {family_of_kernel(spec.kernel): tuple(sorted(spec.parameters)) for spec in specs}
    assert found == {k: names for k, names in PARAMETERS.items() if not k.endswith("_routine")}


@pytest.mark.parametrize("layout", [0, 1])
def test_the_gemm_reference_knows_both_layouts(layout):
    m, n, k, rng = 2, 3, 4, np.random.default_rng(0)
    a, b, c = (rng.random((*shape, 2)) @ [1, 1j] for shape in ((m, k), (k, n), (m, n)))
    want = (2 + 2j) * (a @ b + c)
    stored = (a, b, c, want) if layout else (a.T, b, c.T, want.T)
    *buffers, want = (each.flatten().view(float) for each in stored)
    reference = runpy.run_path(EXAMPLE / "specs/xgemm.py")["reference"]
    assert np.allclose(reference(*buffers, m, n, k, layout).view(float), want)


@pytest.mark.slow
def test_a_run_adds_its_device_to_the_checkouts_headers(tmp_path):
    for name, text in KERNELS.items():
        write(tmp_path / "CLBlast/src/kernels" / name, f'// A note.\nR"({text}\n)"\n')
    rows = {Spelling(*["default"] * 4): [1, 64, 1], Spelling("GPU", "ARM", "default", "M"): [2] * 3}
    tables = dict.fromkeys(PRECISIONS, Table(PARAMETERS["xaxpy"], rows))
    for name, text in header_files("xaxpy", tables).items():
        write(tmp_path / "CLBlast/src/database/kernels/xaxpy" / name, text)
    config = yaml.safe_load((EXAMPLE / "config.yaml").read_text())
    source = config["sources"]["clblast"]
    source["variants"] = {name: source["variants"][name] for name in ("single", "complex_single")}
    source["device_defines"] |= {"cpu": {"ON_A_CPU": 1}}
    config["tune"] = {"evaluations": 2, "kernels": {"XaxpyFastest": {"sizes": [{"n": 4096}]}}}
    (tmp_path / "specs").mkdir()
    shutil.copy(EXAMPLE / "specs/xaxpy.tune.yaml", tmp_path / "specs")
    Project(tmp_path, **config).run()
    for precision in PRECISIONS:
        header = tmp_path / f"results/export/clblast/database/kernels/xaxpy/xaxpy_{precision}.hpp"
        _, *devices = read_header(header.name, header.read_text())
        kinds = sorted(each.device.type for each in devices)
        assert kinds == (["cpu", "gpu"] if precision in ("32", "3232") else ["gpu"])
