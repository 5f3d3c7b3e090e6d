from functools import partial

import pytest
from projects import cpu_device

import tunesmith
from tunesmith.opencl.discovery import full_name


@pytest.fixture(autouse=True)
def own_lock(tmp_path, monkeypatch):
    monkeypatch.setenv("TUNESMITH_LOCK_DIR", str(tmp_path))


@pytest.fixture
def tune(tmp_path):
    usual = {"device": full_name(cpu_device()), "journal": tmp_path / "journal", "cores": 2}
    return partial(tunesmith.tune, progress=False, **usual)


@pytest.fixture
def run():
    return partial(tunesmith.run, device=full_name(cpu_device()))
