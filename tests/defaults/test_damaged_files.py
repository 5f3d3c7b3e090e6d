"""Whatever a file holds, it either goes through every stage or is refused by name."""

import json
from contextlib import suppress
from copy import deepcopy
from functools import reduce
from operator import getitem

from defaults.foreign_files import cache_text, clblast_run, defaults_from, t4_result, write
from defaults.test_t1 import t1
from hypothesis import given, settings
from hypothesis import strategies as st

from tunesmith.errors import InputError, TunesmithError
from tunesmith.formats.acl import tuner_file as acl
from tunesmith.formats.acl.export import export_acl
from tunesmith.formats.clblast.export import export_clblast
from tunesmith.formats.t1.problems import load_t1
from tunesmith.formats.t4.export import export_t4
from tunesmith.imports.recognition import read_foreign
from tunesmith.report.writing import write_report
from tunesmith.settings.imports import Import

SECTION = {"kernel": "Xdot", "parameter_names": ["WGS1"], "results": [["32", 1.5], ["64", 2.5]]}
OWN_T4 = {
    "format": 1,
    "device": {"type": "gpu", "vendor": "ARM", "architecture": "", "name": "Mali"},
    "kernel": "scale",
    "details": {"format": "clblast", "family": "scale", "scalars": {"alpha": "2"}},
    "size": {"n": 8},
    "best": {"parameters": {"W": 1}, "time_ms": 1.0, "spread_ms": 0.1, "gbps": 2.0}
    | {"baseline": {"W": 2}, "baseline_ms": 2.0, "baseline_spread_ms": 0.1},
}
T4_RESULTS = [t4_result(1, 1.0, "ms"), t4_result(2, 2.0, "ms")]
SOUND = [
    clblast_run({32: 1.0, 64: 2.0}),
    {"sections": [clblast_run({}, "xdot") | SECTION]},
    json.loads(cache_text({1: 1.0, 2: 2.0}, FILTER=3)) | {"tune_params": {"FILTER": [3]}},
    {"metadata": {"timeunit": "ms", "device_name": "A", "kernel_name": "k"}, "results": T4_RESULTS},
    {"metadata": {"tunesmith": OWN_T4}, "results": T4_RESULTS},
]
NUMBERS = [0, -1, 0.5, 1e-320, 1e308, 2**63, 10**400, float("nan"), float("inf")]
TEXTS = ["", "7", "\0", "\ud800", '../x;"\n', "9" * 5000]
ODD = [*NUMBERS, *TEXTS, None, True, [], {}, [1, "a"], [[float("nan")]], {"a": None}]


def places(value, path=()):
    children = value.items() if isinstance(value, dict) else ()
    for key, child in enumerate(value) if isinstance(value, list) else children:
        yield (*path, key)
        yield from places(child, (*path, key))


def damaged(content, place, value):
    content = deepcopy(content)
    reduce(getitem, place[:-1], content)[place[-1]] = value
    return json.dumps(content).encode()


def through_every_stage(folder, data):
    try:
        defaults = defaults_from(folder, write(folder / "file.json", data))
    except InputError as error:
        assert "file.json" in str(error)
        return
    for export in (export_acl, export_clblast, export_t4):
        export(defaults, folder / "export")
    write_report(defaults, [], folder / "report.html")


DAMAGED = st.sampled_from(SOUND).flatmap(
    lambda it: st.builds(damaged, st.just(it), st.sampled_from([*places(it)]), st.sampled_from(ODD))
)


@settings(max_examples=25)
@given(DAMAGED)
def test_an_odd_value_anywhere_breaks_no_later_stage(tmp_path_factory, data):
    through_every_stage(tmp_path_factory.mktemp("odd"), data)


def read(name, data):
    return list(read_foreign(name, data, Import(path=name, device="A")) or ())


@given(DAMAGED, st.integers(0, 600), st.integers(0, 600), st.binary(max_size=3))
def test_spliced_json_is_read_or_refused_by_name(data, start, length, inserted):
    try:
        read("file.json", data[:start] + inserted + data[start + length :])
    except InputError as error:
        assert "file.json" in str(error)


@given(st.integers(0, 400))
def test_a_cache_cut_anywhere_keeps_its_whole_rows(length):
    text = cache_text({w: w + 0.25 for w in range(1, 16)})
    kept = text[: text.index('"1": {') + length]
    times = [trial.time_ms for batch in read("a.json", kept.encode()) for trial in batch.trials]
    assert times == [w + 0.25 for w in range(1, 16) if f"{w}.25}}" in kept]


_PIECES = st.sampled_from(["lws", " wbsm", "a", ";1", ";2;3;4", ",1", "\n", "\r", '"', "-", ".0"])


@given(st.lists(_PIECES | st.sampled_from("\t\0 e9é\u2028\ufeff"), max_size=12).map("".join))
def test_whatever_acl_text_is_read_is_written_and_read_back(text):
    batches = []
    with suppress(InputError):
        batches = read("a.csv", f"first;1;1;1\nnext{text}".encode())
    if choices := {batch.kernel.name: batch.choice for batch in batches}:
        again = read("a.csv", acl.tuner_text(choices).encode())
        sizes = {batch.kernel.name: [batch.choice[axis] for axis in acl.AXES] for batch in again}
        assert sizes == {key: [each[axis] for axis in acl.AXES] for key, each in choices.items()}


BUFFER = {"Name": "a", "Type": "float4", "MemoryType": "Vector", "Size": "ProblemSize[0]"}
T1 = t1(
    ProblemSize=[100],
    GridDivX=["W"],
    CompilerOptions=["-DA=1"],
    Arguments=[BUFFER | {"FillValue": 1}, {"MemoryType": "Scalar", "FillValue": 7}],
    ReferenceArguments=[{"ValidationMethod": "SideBySideComparison", "ValidationThreshold": 0.1}],
)
PYTHON = ["2**2**62", "1/0", "range(10**18)", "range(1, 9, 0)", "-" * 900 + "1", "W[9]", "[]"]


@given(st.sampled_from([*places(T1)]), st.sampled_from(ODD + PYTHON))
def test_an_odd_t1_problem_is_read_or_refused_by_name(tmp_path_factory, place, value):
    try:
        load_t1(write(tmp_path_factory.getbasetemp() / "t1.json", damaged(T1, place, value)))
    except TunesmithError as error:
        assert "t1.json" in str(error)
