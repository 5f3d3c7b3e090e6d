"""Whichever command comes first on a machine with no working device gets one."""

from pathlib import Path

import pytest

from tunesmith.cli import application, devices, programs
from tunesmith.cli.executing import check_program
from tunesmith.errors import DeviceError
from tunesmith.opencl import discovery, drivers


@pytest.fixture
def bare_machine(tmp_path, monkeypatch):
    def fetch():
        raise DeviceError("it would be fetched now")

    monkeypatch.chdir(tmp_path)
    monkeypatch.setenv("XDG_CACHE_HOME", str(tmp_path / "cache"))
    monkeypatch.setattr(devices, "can_fetch", lambda: True)
    monkeypatch.setattr(discovery, "listed_slots", tuple)
    monkeypatch.setattr(discovery, "fetch_cpu_driver", fetch)
    for module, name in ((devices, "become"), (programs, "_run_to_its_end")):
        monkeypatch.setattr(module, name, lambda *_: pytest.fail("the program has no device"))


@pytest.mark.parametrize("command", ["devices", "with true", "record -- true"])
def test_a_command_fetches_a_driver_first(bare_machine, command, capsys):
    with pytest.raises(SystemExit):
        application.run_command(command.split())
    assert "it would be fetched now" in capsys.readouterr().err


def test_the_config_can_forbid_that(bare_machine, tmp_path, capsys):
    (tmp_path / "config.yaml").write_text("fetch_driver: false\n")
    with pytest.raises(SystemExit):
        application.run_command(["devices"])
    assert "no working OpenCL device here" in capsys.readouterr().err


def test_the_drivers_are_asked_only_once_where_a_device_works(bare_machine, monkeypatch):
    asked = []
    monkeypatch.setattr(discovery, "working_devices", lambda slots: asked.append(slots) or asked)
    devices.get_a_device()
    devices.get_a_device()
    assert len(asked) == 1


def test_intels_runtime_is_loaded_from_a_private_path_without_a_space(tmp_path, monkeypatch):
    home = tmp_path / "Ada Lovelace"
    (home / "lib").mkdir(parents=True)
    (home / "lib/libintelocl.so").write_text("the driver")
    monkeypatch.setenv("XDG_CACHE_HOME", str(home / ".cache"))
    monkeypatch.delenv("OCL_ICD_VENDORS", raising=False)
    monkeypatch.setattr(drivers, "_INTEL_RUNTIME", home / "lib/libintelocl.so")
    monkeypatch.setattr(drivers, "_SHARED_CACHES", tmp_path)
    vendors = Path(drivers.program_environment()["OCL_ICD_VENDORS"])
    library = Path(max(vendors.iterdir()).read_text().strip()).resolve()
    assert " " not in str(library) and library.read_text() == "the driver"
    library.parents[2].chmod(0o777)
    with pytest.raises(DeviceError, match="others can write"):
        drivers.program_environment()


@pytest.mark.parametrize(
    ("name", "remedy"),
    [("absent", "no program"), ("app", r"write \./app"), ("./app.py", "its interpreter")],
)
def test_a_program_that_cannot_start_gets_its_own_remedy(tmp_path, monkeypatch, name, remedy):
    monkeypatch.chdir(tmp_path)
    Path("app").touch(0o755)
    Path("app.py").touch(0o644)
    with pytest.raises(SystemExit, match=remedy):
        check_program(name)
