"""What Snakemake is told before any job starts."""

import re
import tomllib
from types import SimpleNamespace

import pytest
import yaml
from packaging.requirements import Requirement
from projects import ROOT, Project

from tunesmith.devices.identity import Device
from tunesmith.devices.slots import Slot
from tunesmith.errors import TunesmithError
from tunesmith.opencl import discovery
from tunesmith.settings.devices import DeviceSettings
from tunesmith.snakemake_glue import fleet
from tunesmith.snakemake_glue.locations import JOURNALS
from tunesmith.snakemake_glue.troubles import device_troubles
from tunesmith.tuning.assignments import Assignment, in_shard

DEVICES = {
    "h200": {"match": "H200", "shards": 3, "resources": {"gpu": 1, "slurm_partition": "big"}},
    "grace": {"match": "Grace", "resources": {"runtime": 30}},
}


@pytest.fixture
def project(tmp_path):
    sources = {name: {"path": "kernels"} for name in ("one", "two")}
    project = Project(tmp_path, sources=sources, devices=DEVICES, exports=["acl"])
    project.write("kernels/empty.cl", "kernel void empty() {}")
    return project


def test_the_linter_finds_nothing(project):
    assert "good condition" in project.run("--lint")


def test_a_dry_run_for_a_cluster_lists_every_job(project):
    output = project.run("--dry-run", "--profile", ROOT / "profiles/slurm")
    counts = {rule: int(count) for rule, count in re.findall(r"^(\w+) +(\d+)$", output, re.M)}
    once = ("pick_candidates", "pick_defaults", "write_headers", "write_report", "export_acl")
    assert counts == dict.fromkeys((*once, "all"), 1) | {
        "extract_kernels": 2,
        "build_corpus": 2,
        "tune_kernels": 2,
        "tune_shard": 6,
        "gather_shards": 2,
        "measure_candidates": 2,
        "write_rewrites": 1,
        "total": 23,
    }
    assert not (project.folder / "results").exists()


def test_the_executor_says_whether_jobs_go_to_a_cluster(project):
    project.configure(devices=None)
    assert "name them in config" in project.run("-n", "--executor", "slurm", "-j", "2", ok=False)
    assert "tune_kernels" in project.run("-n", "--jobs", "2", "--default-resources", "mem_mb=1000")


def test_a_config_file_on_the_command_line_is_read_as_it_was_typed(project):
    defines = "{GOLDEN: 0x9E3779B9, MASK: 016, ONE: 1.000, MODE: on}"
    project.write("other.yaml", f"sources: {{one: {{path: kernels, defines: {defines}}}}}")
    output = project.run("results/extracted/one.jsonl", "-np", "--configfile", "other.yaml")
    assert '{"GOLDEN":"0x9E3779B9","MASK":"016","ONE":"1.000","MODE":"on"}' in output
    project.write("other.yaml", "only: gemm\nsources: {one: {path: ., defines: {A: !B}}}")
    assert "other.yaml:2:" in project.tunesmith("-n", "--configfile", "other.yaml", ok=False)


def test_every_rule_has_its_stamp_and_an_input():
    """Without an input, a result that came without Snakemake's records would pass for current."""
    text = "\n".join(path.read_text() for path in ROOT.glob("rules/*.smk"))
    rules = re.findall(r"^(use )?rule (?:\w+ as )?(\w+).*:\n((?: .*\n)+)", text, re.MULTILINE)
    assert len(rules) > 15
    for inherits, name, body in rules:
        assert f'**step("{name}"' in body
        assert inherits or "input:" in body, name


def test_a_misspelt_source_in_a_target_finds_no_rule(project):
    assert "No rule to produce" in project.run("results/corpus/on.db", "--dry-run", ok=False)


def test_an_absent_device_keeps_only_results_that_fit_its_match(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    device = Device(type="gpu", vendor="", architecture="", name="H200")
    slot = Slot(device=device, position=0, hardware="")
    Assignment(label="gpu", journals=JOURNALS, match="H200", found=(slot,)).device()
    assert Assignment(label="gpu", journals=JOURNALS, match="h2").device() == device
    with pytest.raises(TunesmithError, match="no working device on this machine matches `A4`"):
        Assignment(label="gpu", journals=JOURNALS, match="A4").device()
    (tmp_path / "results/journal/gpu/device.json").write_text("<<<<<<< HEAD")
    with pytest.raises(TunesmithError, match="is damaged; delete it"):
        Assignment(label="gpu", journals=JOURNALS, match="H200").device()


def test_without_devices_in_the_config_a_journal_keeps_its_device(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    here, away = (Device(type="gpu", vendor="", architecture="", name=n) for n in ("A4", "H200"))
    slots = {each.name: Slot(device=each, position=0, hardware="") for each in (here, away)}
    for label, name in (("small", "A4"), ("big", "H200")):
        Assignment(label=label, match=name, journals=JOURNALS, found=(slots[name],)).device()
    monkeypatch.setattr(discovery, "listed_slots", lambda: (slots["A4"],))
    monkeypatch.setattr(fleet, "every_device", lambda may_fetch: {"a4": here})
    assigned = fleet.LocalFleet(None, cores=2).assignments
    assert {label: each.is_elsewhere for label, each in assigned.items()} == {
        "big": True,
        "small": False,
    }
    assert assigned["big"].device() == away
    [kept] = device_troubles(assigned)
    assert kept.startswith("Not here: big. Its earlier results are kept")
    [dropped] = device_troubles({"small": assigned["small"]})
    assert dropped.startswith("Not used: results/journal/big")


def test_a_cluster_needs_its_devices_named():
    with pytest.raises(TunesmithError, match="name them in config"):
        fleet.ClusterFleet(None, {})


def test_a_device_that_slurm_does_not_hand_out_keeps_the_node_to_itself():
    asked = DeviceSettings(match="Grace", resources={"slurm_extra": "--nice=7"}).request()
    assert asked["slurm_extra"] == "--exclusive --nice=7"
    assert "slurm_extra" not in DeviceSettings(**DEVICES["h200"]).request()


def test_gpus_share_the_cores_and_a_cpu_takes_them_all(monkeypatch):
    def slot(kind, name, position=0):
        device = Device(type=kind, vendor="", architecture="", name=name)
        return Slot(device=device, position=position, hardware=f"{name}-{position}")

    slots = (slot("gpu", "H200"), slot("gpu", "H200", 1), slot("gpu", "A4"), slot("cpu", "Grace"))
    monkeypatch.setattr(discovery, "listed_slots", lambda: slots)
    settings = {label: DeviceSettings(**each) for label, each in DEVICES.items()}
    local = fleet.LocalFleet(settings | {"a4": DeviceSettings(match="A4")}, cores=12)

    def at_once(label):
        job = SimpleNamespace(device=label)
        return [local.limits()[name] for name, use in local.resources().items() if use(job)]

    assert [at_once(label) for label in local.settings] == [[2], [], [1]]
    assert [local.threads(label) for label in local.settings] == [4, 12, 4]


@pytest.mark.parametrize(("items", "parts"), [(0, 2), (2, 5), (7, 3), (24, 4)])
def test_shards_get_everything_once_and_evenly(items, parts):
    shares = [in_shard(range(items), (part, parts)) for part in range(parts)]
    assert sorted(each for share in shares for each in share) == [*range(items)]
    assert max(map(len, shares)) - min(map(len, shares)) <= 1


def test_the_conda_environment_has_every_dependency_of_a_step():
    project = tomllib.loads((ROOT / "pyproject.toml").read_text())["project"]
    *conda, pip = yaml.safe_load((ROOT / "envs/tunesmith.yaml").read_text())["dependencies"]
    needed = {*map(Requirement, project["dependencies"])}
    lacking = needed - {*map(Requirement, conda + pip["pip"])}
    assert [each.name for each in lacking] == ["snakemake"]
