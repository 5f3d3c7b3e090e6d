"""The engine checks every trial against the NumPy reference, and watches the buffers' edges."""

import json
import shutil
from pathlib import Path

import pytest
import yaml
from projects import ROOT, TUNING, Project

from tunesmith.settings.config import load_config
from tunesmith.specs.loading import load_spec
from tunesmith.specs.problem import Problem
from tunesmith.specs.space import Space
from tunesmith.tuning.building.programs import can_combine

EVALUATIONS = 6

# One element, odd sizes, and multiples of the widest vector that fill whole and partial tiles.
SIZES = {
    "gemm": [(1, 1, 1), (131, 3, 67), (5, 277, 33), (150, 272, 68)],
    "transpose": [(1, 1), (131, 259), (272, 144), (144, 133)],
    "convolution": [(1, 1), (2, 70), (1031, 37), (1040, 67)],
    "gemv": [(1, 1), (131, 3), (5, 9001), (70, 8208)],
    "reduction": [(1,), (67,), (300007,)],
    "axpy": [(1,), (67,), (40001,)],
}


def spec_of(name):
    return load_spec(ROOT / "kernels" / f"{name}.tune.yaml")


def sizes_of(name):
    return [dict(zip(spec_of(name).size_names, size, strict=True)) for size in SIZES[name]]


@pytest.fixture(scope="module")
def tuned(tmp_path_factory):
    project = Project(
        tmp_path_factory.mktemp("bundled"),
        sources={"mine": {"path": str(ROOT / "kernels")}},
        tune={
            "strategy": "random",
            "evaluations": EVALUATIONS,
            "seconds": 600,
            "kernels": {name: {"sizes": sizes_of(name)} for name in SIZES},
        },
    )
    project.run(TUNING)
    return project


@pytest.mark.slow
@pytest.mark.parametrize("name", SIZES)
def test_random_configurations_are_right_at_awkward_sizes(tuned, name):
    trials = tuned.query("SELECT size, parameters, status FROM trials WHERE kernel = ?", name)
    assert [trial for trial in trials if trial[2] != "ok"] == []
    for size in sizes_of(name):
        assert sum(json.loads(trial[0]) == size for trial in trials) >= EVALUATIONS


@pytest.mark.slow
def test_the_checks_restrict_none_of_them(tuned):
    evidence = tuned.query("SELECT kernel, serves, reason FROM evidence")
    assert {kernel for kernel, *_ in evidence} == SIZES.keys()
    assert [row for row in evidence if row[1] is not None] == []


@pytest.mark.slow
def test_the_transposes_rare_path_is_right_too(tmp_path):
    sizes = {"transpose": {"sizes": sizes_of("transpose")}}
    project = Project(tmp_path, tune={"strategy": "exhaustive", "kernels": sizes})
    for path in (ROOT / "kernels").glob("transpose.*"):
        shutil.copy(path, tmp_path / "kernels")
    spec = yaml.safe_load((ROOT / "kernels/transpose.tune.yaml").read_text())
    fixed = {"TILE_W": 128, "TILE_H": 64, "GROUP": 16, "PAD": 0, "DOWN_FIRST": 0, "SQUARES": 1}
    spec |= {"parameters": fixed | {"VECTOR": [8, 16]}, "baseline": {}}
    project.write("kernels/transpose.tune.yaml", yaml.safe_dump(spec))
    project.run(TUNING)
    assert project.query("SELECT status, count(*) FROM trials GROUP BY 1") == [("ok", 8)]


@pytest.mark.slow
def test_the_gemms_slices_add_up_without_a_race(tmp_path):
    sizes = {"gemm": {"sizes": [{"m": 37, "n": 21, "k": 133}]}}
    project = Project(tmp_path, tune={"strategy": "random", "evaluations": 10, "kernels": sizes})
    for path in (ROOT / "kernels").glob("gemm.*"):
        shutil.copy(path, tmp_path / "kernels")
    spec = yaml.safe_load((ROOT / "kernels/gemm.tune.yaml").read_text())
    spec["parameters"]["SLICES"], spec["baseline"] = [8, 4, 2], {}
    project.write("kernels/gemm.tune.yaml", yaml.safe_dump(spec))
    project.run(TUNING)
    assert project.query("SELECT DISTINCT status FROM trials") == [("ok",)]
    assert project.query("SELECT DISTINCT serves, finding FROM evidence") == [(None, None)]
    assert project.query("SELECT max(simulated) FROM evidence") == [(1,)]


@pytest.mark.slow
def test_their_configurations_share_programs(tuned):
    for (problem,) in tuned.query("SELECT problem FROM kernels"):
        assert can_combine(Problem.model_validate_json(problem))
    log = (tuned.folder / "results/logs/tune_kernels/cpu/mine.log").read_text()
    assert "; 0 programs were split" in log


@pytest.mark.parametrize("name", SIZES)
def test_no_constraint_depends_on_the_size(name):
    spec = spec_of(name)
    assert all(constraint.names <= spec.parameters.keys() for constraint in spec.constraints)


def test_the_gemm_has_a_large_space():
    spec = spec_of("gemm")
    assert len(spec.parameters) >= 10
    assert sum(map(len, Space(spec.parameters, spec.constraints).batches())) >= 10_000


@pytest.mark.parametrize(("kind", "config"), [("cpu", "config.yaml"), ("gpu", "examples/gpu.yaml")])
def test_the_benchmark_tells_tuned_sizes_from_untuned(kind, config):
    tune = load_config(yaml.safe_load((ROOT / config).read_text()), Path(config)).tune
    measured = yaml.safe_load((ROOT / "benchmarks/kernels/sizes.yaml").read_text())[kind]
    for name in SIZES:
        tuned_sizes = getattr(tune.kernels.get(name), "sizes", None) or spec_of(name).sizes
        assert all(size in tuned_sizes for size in measured["peers"][name])
        assert not any(size in tuned_sizes for size in measured["untuned"][name])
