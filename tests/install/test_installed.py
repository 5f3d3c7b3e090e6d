"""Fresh environments outside the checkout, under paths with a space. Run `make test-install`."""

import os
import platform
import re
import subprocess
import sys
from pathlib import Path

import pytest
from projects import ROOT

pytestmark = pytest.mark.install

UV = Path(sys.executable).with_name("uv")
HEADERS = ["kernels.hpp", "runtime.hpp", "tuning.hpp"]
INTEL = ["intel-opencl-rt", "intel-cmplr-lib-rt"]
PARENT_WORKFLOW = """
from tunesmith.cli import snakefile

configfile: "project.yaml"

module tunesmith:
    snakefile: snakefile()
    config: config["tunesmith"]

use rule * from tunesmith as tunesmith_*

rule publish:
    default_target: True
    input: "results/include/mylib/tuning.hpp"
    output: "published/{}.hpp".format(config["name"])
    shell: "cp {input} {output}"
"""
PARENT_CONFIG = """
name: tuned
tunesmith:
  sources: {mine: {path: kernels}}
  tune: {evaluations: 3}
  headers: {namespace: mylib}
"""


def call(*command, cwd, check=True, **variables):
    environment = {name: text for name, text in os.environ.items() if name != "PYTHONPATH"}
    if command[0] != UV:  # no device counts as proven already
        environment["XDG_CACHE_HOME"] = str(command[0].parents[2] / "cache")
    environment |= variables
    streams = {"stdout": subprocess.PIPE, "stderr": subprocess.STDOUT, "text": True}
    done = subprocess.run(command, cwd=cwd, env=environment, timeout=900, **streams)
    assert not (check and done.returncode), done.stdout
    return done


def add(programs, *packages):
    pip = [UV, "pip", "install", "--python", programs / "python", "-c", "requirements.lock"]
    call(*pip, *packages, cwd=ROOT)


def install(url, folder):
    """The new environment's `bin`."""
    programs = folder / "new environment/bin"
    call(UV, "venv", "--python", sys.executable, programs.parent, cwd=folder)
    add(programs, f"tunesmith @ {url}")
    return programs


@pytest.fixture(scope="module")
def from_wheel(tmp_path_factory):
    folder = tmp_path_factory.mktemp("wheel")
    call(UV, "build", "--out-dir", folder, cwd=ROOT)  # by way of the source archive
    [wheel] = folder.glob("*.whl")
    return install(wheel.as_uri(), folder)


@pytest.fixture(scope="module")
def from_git(tmp_path_factory):
    """The checkout's last commit."""
    return install(f"git+{ROOT.as_uri()}", tmp_path_factory.mktemp("git"))


@pytest.fixture
def folder(tmp_path):
    (tmp_path / "my project").mkdir()
    return tmp_path / "my project"


@pytest.mark.parametrize("installation", ["from_wheel", "from_git"])
def test_init_and_a_run_produce_headers(installation, folder, request):
    tunesmith = request.getfixturevalue(installation) / "tunesmith"
    call(tunesmith, "init", cwd=folder)
    output = call(tunesmith, "--cores", "all", cwd=folder).stdout
    assert "speed-up" in output
    assert str(ROOT) not in output
    include = folder / "results/include/tunesmith"
    assert sorted(path.name for path in include.iterdir()) == HEADERS
    assert "measured by tunesmith" in (include / "tuning.hpp").read_text()
    assert (folder / "results/report.html").exists()
    assert "Nothing to be done" in call(tunesmith, "--cores", "all", cwd=folder).stdout


def test_a_machine_without_a_device_fetches_one(tmp_path, folder):
    """The embedded device is removed, so that no processor makes a difference."""
    programs = install(ROOT.as_uri(), tmp_path)
    call(
        UV,
        "pip",
        "uninstall",
        "--python",
        programs / "python",
        "pocl-binary-distribution",
        cwd=ROOT,
    )
    tunesmith = programs / "tunesmith"
    no_channel = {"check": False, "TUNESMITH_CONDA_CHANNEL": (tmp_path / "no channel").as_uri()}
    if call(tunesmith, "devices", cwd=folder, **no_channel).returncode == 0:
        pytest.skip("this machine has a driver of its own")
    call(tunesmith, "init", cwd=folder)
    run = (tunesmith, "--cores", "all")
    unasked = call(*run, "--config", "fetch_driver=false", cwd=folder, check=False).stdout
    assert "no working OpenCL device" in unasked and "is fetched" not in unasked
    offline = call(*run, cwd=folder, **no_channel).stdout
    assert "could not be fetched" in offline and "apt install pocl-opencl-icd" in offline
    assert "Traceback" not in offline
    output = call(*run, cwd=folder).stdout
    assert "is fetched from conda-forge" in output and "speed-up" in output
    assert "is fetched" not in call(*run, cwd=folder).stdout


def test_the_simulator_is_installed_and_hidden_from_the_users_own_scripts(from_wheel, folder):
    listing = "import pyopencl; print(pyopencl.get_platforms())"
    assert "Oclgrind" not in call(from_wheel / "python", "-c", listing, cwd=folder).stdout
    asking = "import os, tunesmith.opencl.drivers as d; os.environ |= d.simulator_environment(); "
    assert "Oclgrind" in call(from_wheel / "python", "-c", asking + listing, cwd=folder).stdout


def test_the_wheel_has_the_notices_of_the_code_in_the_simulator(from_wheel):
    files = from_wheel.parent.glob("lib/*/site-packages/tunesmith-*.dist-info/licenses/**/*.txt")
    notices = "".join(map(Path.read_text, files))
    assert all(name in notices for name in ("Henry Spencer", "Unicode, Inc.", "Yann Collet"))


def test_the_wheel_has_the_slurm_profile(from_wheel, folder):
    add(from_wheel, "snakemake-executor-plugin-slurm")
    call(from_wheel / "tunesmith", "init", cwd=folder)
    devices = "devices={h200: {match: H200, resources: {gpu: 1}}}"
    arguments = ["--profile", "profiles/slurm", "--dry-run", "--config", devices]
    assert "runtime=120" in call(from_wheel / "tunesmith", *arguments, cwd=folder).stdout


def test_another_workflow_imports_ours_as_a_module(from_wheel, folder):
    call(from_wheel / "tunesmith", "init", cwd=folder)
    (folder / "config.yaml").unlink()
    (folder / "Snakefile").write_text(PARENT_WORKFLOW)
    (folder / "project.yaml").write_text(PARENT_CONFIG)
    output = call(from_wheel / "snakemake", "--cores", "all", cwd=folder).stdout
    assert "tunesmith_tune_kernels" in output
    published = (folder / "published/tuned.hpp").read_text()
    assert "namespace mylib" in published
    assert "measured by tunesmith" in published


@pytest.mark.skipif(platform.machine() != "x86_64", reason="Intel's runtime is for x86-64")
def test_intels_runtime_works_under_a_path_with_a_space(from_git, folder):
    add(from_git, *INTEL)
    listing = call(from_git / "tunesmith", "devices", cwd=folder).stdout
    assert re.search(r"Intel\(R\) OpenCL.*\n.*\n  works", listing), listing
