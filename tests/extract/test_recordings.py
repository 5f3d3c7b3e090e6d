"""From recorded launches to kernels with specs."""

import struct
from pathlib import Path

import pytest

from tunesmith.errors import InputError
from tunesmith.extract.parsing.answers import open_answers
from tunesmith.extract.recordings import extract_recordings
from tunesmith.record.recording import RecordedKernel, RecordedProgram, Recording, UnrecordedKernel
from tunesmith.settings.sources import Source
from tunesmith.specs.recorded import Allocation, RecordedArgument, RecordedLaunch
from tunesmith.specs.spec import Spec

CODE = """
kernel void scale(global T* data, global int* unused, int shift, float factor) {
    for (int i = 0; i < WORK; i++) data[get_global_id(0) * WORK + i] *= TWICE(factor) + shift;
}"""
OPTIONS = '-D T=float -DWORK=2 -D "TWICE(x)=(2 * x)" -cl-mad-enable'


def launch(shift, factor=1.0, unused=bytes(8)):
    values = (unused, struct.pack("i", shift), struct.pack("f", factor))
    return RecordedLaunch(
        size={"global_x": 64, "group_x": 0},
        arguments=[
            RecordedArgument(allocation=0, size=512),
            *(RecordedArgument(value=each.hex()) for each in values),
        ],
        allocations=[Allocation(size=512, contents="ab")],
        launches=10,
        device_ms=1,
    )


@pytest.fixture
def extract(tmp_path):
    def extract(*launches, spec=None, options=(OPTIONS,), unrecorded=()):
        kernels = [
            RecordedKernel(RecordedProgram(f"{n}" * 16, CODE, each), "scale", launches, {3}, set())
            for n, each in enumerate(options)
        ]
        recording = Recording(Path("recordings/app"), kernels, unrecorded, 1)
        (path := tmp_path / "scale.tune.yaml").write_text(spec or "")
        with open_answers(tmp_path / "cache.db", 1) as answers:
            source, specs = Source(path="recordings/app"), [path] if spec else []
            return list(extract_recordings([recording], source, specs, answers))

    return extract


def test_integer_scalars_are_sizes_and_launches_of_one_size_are_one(extract):
    [record] = extract(launch(-3), launch(5), launch(-3, factor=2))
    spec = Spec.model_validate_json(record.spec)
    assert spec.sizes == tuple({"global_x": 64, "group_x": 0, "shift": n} for n in (-3, 5))
    assert [each.launches for each in spec.recorded.launches] == [20, 10]
    assert spec.recorded.launches[0].arguments[1] == RecordedArgument()
    assert (spec.recorded.steady, spec.options) == (("factor",), ("-cl-mad-enable",))
    assert "#define TWICE(x) (2 * x)" in record.code


def test_a_kernel_that_is_built_in_two_ways_is_two_variants(extract):
    first, second = extract(launch(0), options=(OPTIONS, OPTIONS.replace("float", "double")))
    assert (first.variant, second.variant) == ("000000", "111111")
    assert second.signatures["scale"].parameters[0].type.scalar == "double"


def test_what_cannot_be_launched_again_is_named_with_its_reason(extract):
    lost = UnrecordedKernel("other", "it uses a pipe", 1, 1)
    shared, other = extract(launch(0, unused=b"\1" * 8), unrecorded=[lost])
    assert (shared.status, other.status) == ("refused", "refused")
    assert "`unused` is an object that OpenCL shares" in shared.reason
    assert other.reason == "it was not recorded: it uses a pipe"


def test_what_drivers_read_differently_is_left_to_them(extract):
    [record] = extract(launch(0), options=(OPTIONS.replace("WORK=2", r"WORK='\n'"),))
    assert record.status == "ok" and "#define WORK" not in record.code
    assert Spec.model_validate_json(record.spec).options == (r"-DWORK='\n'", "-cl-mad-enable")


def test_a_parameter_that_nothing_uses_is_named_with_the_likely_one(extract, caplog):
    extract(launch(0), spec="kernel: scale\nparameters: {WORKS: [1, 2]}")
    assert "parameters.WORKS: has no effect" in caplog.text and "mean `WORK`" in caplog.text


SPEC = "kernel: scale\nparameters: {WORK: [1, 4]}\nglobal: global_x * 2 / WORK\n"


def test_a_spec_adds_parameters_and_the_program_stays_the_baseline(extract):
    [record] = extract(launch(0), spec=SPEC)
    spec = Spec.model_validate_json(record.spec)
    assert (spec.baseline, spec.parameters) == ({"WORK": 2}, {"WORK": (1, 4)})
    assert spec.global_size[0].value({"global_x": 64, "WORK": 4}) == 32
    assert spec.recorded and "#define WORK" not in record.code


@pytest.mark.parametrize(
    ("spec", "message"),
    [
        (SPEC + "baseline: {WORK: 4}", "baseline.WORK: the program builds it as 2"),
        (SPEC + "sizes: [{n: 1}]", "sizes: this comes from the recording"),
        (SPEC.replace("scale", "scal"), "did you mean `scale`"),
        (SPEC.replace("kernel: scale", ""), "kernel: this key is required"),
    ],
)
def test_a_spec_may_not_contradict_the_recording(extract, spec, message):
    with pytest.raises(InputError, match=message):
        extract(launch(0), spec=spec)
