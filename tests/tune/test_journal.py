import tempfile
from pathlib import Path

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from tunesmith.devices.identity import Device
from tunesmith.errors import InputError
from tunesmith.storage.journal import Final, Journal, Launching, Refusal, Searched, Trial

DEVICE = Device(type="gpu", vendor="V", architecture="A", name="N", driver="1")
TRIAL = Trial("{}", '{"A":1}', "compile_error", detail='two\nlines, "quoted" \u2028 é')
RECORDS = [
    Launching("{}", '{"A":1}'),
    TRIAL,
    Searched("{}", "search", 2.5),
    Final("{}", "search", "field", (Trial("{}", "{}", "ok", 1.5, 0.1, 9),)),
    Refusal("{}", "{}", "wrong", "why"),
]


def written(folder, version="v1", device=DEVICE):
    journal = Journal(folder, version, device)
    for record in RECORDS:
        journal.append(record)
    journal.close()
    return journal


@settings(max_examples=40)
@given(st.floats(0, 1))
def test_a_file_cut_anywhere_keeps_every_whole_record_and_takes_more(share):
    with tempfile.TemporaryDirectory() as name:
        journal = written(Path(name))
        [path] = Path(name).iterdir()
        kept = path.read_bytes()[: int(share * path.stat().st_size)]
        path.write_bytes(kept)
        written(Path(name))
        assert list(journal.records()) == RECORDS[: max(kept.count(b"\n") - 1, 0)] + RECORDS


def test_another_version_or_driver_is_only_an_earlier_record(tmp_path):
    written(tmp_path)
    upgraded = DEVICE.model_copy(update={"driver": "2"})
    for other in (Journal(tmp_path, "v2", DEVICE), Journal(tmp_path, "v1", upgraded)):
        assert not list(other.records())
        assert [record for _, record in other.earlier_records(4)] == RECORDS


def test_a_damaged_line_costs_only_itself(tmp_path):
    journal = written(tmp_path)
    [path] = tmp_path.iterdir()
    path.write_bytes(path.read_bytes().replace(b'{"record": "Searched"', b"\0\0\xff"))
    assert list(journal.records()) == RECORDS[:2] + RECORDS[3:]


def test_a_newer_format_is_refused(tmp_path):
    journal = written(tmp_path)
    [path] = tmp_path.iterdir()
    path.write_text(path.read_text().replace('"format": ', '"format": 9'))
    with pytest.raises(InputError, match="upgrade tunesmith"):
        list(journal.records())
