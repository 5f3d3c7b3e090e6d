import pytest
from defaults.foreign_files import defaults_from, t4_result, write
from defaults.results_files import query

from tunesmith.errors import InputError


def ktt(*results, unit="Microseconds"):
    return {"Metadata": {"Device": "Example GPU 9", "TimeUnit": unit}, "Results": list(results)}


def result(value, duration, status="Ok", kernel="add"):
    configuration = [{"Name": "G", "Value": value, "ValueType": "UnsignedInt"}]
    fields = {"KernelName": kernel, "Status": status, "TotalDuration": duration}
    return fields | {"Configuration": configuration, "ComputationResults": []}


def test_ktt_json_gives_each_kernels_trials_in_milliseconds(tmp_path):
    results = [result(16, 80.0), result(64, 20), result(8, 1, "ValidationFailed")]
    results += [result("half", 0, "CompilationFailed", "mul"), result(True, 5, kernel="mul")]
    file = write(tmp_path / "out.json", ktt(*results))
    merged = defaults_from(tmp_path, file)
    assert sorted(
        query(merged, "SELECT device, kernel, parameters, status, time_ms FROM trials")
    ) == [
        ("Example GPU 9", "add", '{"G":16}', "ok", 0.08),
        ("Example GPU 9", "add", '{"G":64}', "ok", 0.02),
        ("Example GPU 9", "add", '{"G":8}', "wrong", None),
        ("Example GPU 9", "mul", '{"G":"half"}', "compile_error", None),
        ("Example GPU 9", "mul", '{"G":1}', "ok", 0.005),
    ]


@pytest.mark.parametrize(
    ("content", "message"),
    [
        (ktt(result(1, 1), unit="Ticks"), "json:4: Metadata.TimeUnit: `Ticks` is no unit"),
        (ktt(result(1, None)), "Results.0: is marked Ok, but has no TotalDuration"),
        (ktt(result(1, 1, "Fine")), "Results.0.Status: should be 'Ok'"),
        (ktt(result({}, 1)), "Results.0.Configuration: `G` should be"),
    ],
)
def test_a_malformed_file_is_refused_with_its_place(tmp_path, content, message):
    with pytest.raises(InputError, match=message):
        defaults_from(tmp_path, write(tmp_path / "out.json", content))


def test_ktt_names_its_device_in_t4(tmp_path):
    content = {"metadata": {"device": "Example GPU 9", "timeunit": "microseconds"}}
    file = write(tmp_path / "t4.json", content | {"results": [t4_result("16", 80.0)]})
    merged = defaults_from(tmp_path, {"path": file, "kernel": "add"})
    assert query(merged, "SELECT device, time_ms FROM trials") == [("Example GPU 9", 0.08)]
