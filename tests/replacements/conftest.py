import pytest


@pytest.fixture(autouse=True)
def own_locks(tmp_path, monkeypatch):
    """No verdict here depends on a time, so none need queue for the device."""
    monkeypatch.setenv("TUNESMITH_LOCK_DIR", str(tmp_path))
