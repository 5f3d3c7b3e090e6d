"""A program gets tunesmith's driver only if it would have no working one."""

import shutil
from pathlib import Path

import pytest

from tunesmith.opencl import drivers, lending
from tunesmith.opencl.discovery import settle_lending
from tunesmith.opencl.lending import lent_variables


@pytest.fixture
def system(tmp_path, monkeypatch):
    """The system's folder of drivers, which is empty, and a folder with one that works."""
    working = Path(drivers.program_environment()["OCL_ICD_VENDORS"])
    for name in ("OCL_ICD_VENDORS", "OCL_ICD_FILENAMES", "OPENCL_VENDOR_PATH", "CONDA_PREFIX"):
        monkeypatch.delenv(name, raising=False)
    (vendors := tmp_path / "vendors").mkdir()
    monkeypatch.setattr(lending, "SYSTEM_VENDORS", str(vendors))
    monkeypatch.setattr(lending, "lending_note", lambda: str(tmp_path / "note"))
    if not drivers.lendable_vendors():
        pytest.skip("tunesmith has no driver of its own here")
    return vendors, working


def test_a_machine_without_drivers_gets_ours(system):
    assert len([*Path(lent_variables()["OCL_ICD_VENDORS"]).glob("*.icd")]) == 1


@pytest.mark.parametrize("name", ["OCL_ICD_VENDORS", "OCL_ICD_FILENAMES", "OPENCL_VENDOR_PATH"])
def test_the_users_choice_stands(system, monkeypatch, name):
    settle_lending()
    monkeypatch.setenv(name, "mine")
    assert lent_variables() == {}


def test_only_drivers_that_were_found_not_to_work_are_added_to(system):
    vendors, working = system
    (vendors / "gone.icd").write_text("/no/such/driver.so\n")
    assert lent_variables() == {}
    settle_lending()
    assert lent_variables()
    shutil.copytree(working, vendors, dirs_exist_ok=True)
    settle_lending()
    assert lent_variables() == {}
