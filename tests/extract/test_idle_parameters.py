"""Mistakes in a spec that would otherwise cost a search, or the whole spec, in silence."""

import pytest

from tunesmith.documents import read_yaml
from tunesmith.errors import InputError
from tunesmith.extract.single import extract_kernel
from tunesmith.extract.sources.fingerprint import fingerprint
from tunesmith.extract.with_specs.idle_parameters import warn_of_idle_parameters
from tunesmith.settings.sources import Source
from tunesmith.specs.spec import Spec

KERNEL = "kernel void k(global int* x) { x[0] = VALUE; }"


@pytest.mark.parametrize(
    ("before", "keys", "cause"),
    [
        ("#define VALUE STEP", {}, None),
        ("#define VALUE STEPS\n#define STEPS 1", {}, "did you mean `STEPS`"),
        ("#define VALUE 1", {"global": "STEP"}, None),
        ("#define JOIN(a, b) a##b\n#define VALUE JOIN(ST, EP)", {}, None),
        ("#define VALUE STEP\n#undef STEP\n#define STEP 4", {}, "undefines it"),
        ("#ifdef STEP\n#undef STEP\n#endif\n#define STEP 4\n#define VALUE STEP", {}, "undefines"),
        ("#ifdef OLD\n#undef STEP\n#define STEP 4\n#endif\n#define VALUE STEP", {}, None),
        ("enum { E = STEP };\n#undef STEP\n#define STEP 4\n#define VALUE E + STEP", {}, None),
        ("#if STEP > 1\n#undef STEP\n#define STEP 4\n#endif\n#define VALUE STEP", {}, None),
    ],
)
def test_a_parameter_without_effect_is_named(before, keys, cause, caplog):
    stated = {"kernel": "k", "parameters": {"STEP": [1, 2]}, "baseline": {"STEP": 1}}
    spec = Spec.model_validate(stated | keys)
    kernel = extract_kernel(f"{before}\n{KERNEL}", spec)
    warn_of_idle_parameters("k.tune.yaml", spec, kernel.code, kernel.signatures)
    assert cause in caplog.text if cause else not caplog.text


def test_a_spec_under_another_name_is_named_unless_it_is_listed(tmp_path, caplog):
    (tmp_path / "k.cl").write_text(KERNEL)
    (tmp_path / "boot.yaml").write_text("kernel: /boot/vmlinuz\n")
    for name in ("k.yaml", "k.tune.yaml.txt", "listed.yaml"):
        (tmp_path / name).write_bytes(b"\xef\xbb\xbfkernel: k\r\n")
    fingerprint("source", Source(path=tmp_path, specs=[tmp_path / "listed.yaml"]))
    named = [each.getMessage().split()[0].rpartition("/")[2] for each in caplog.records]
    assert named == ["k.tune.yaml.txt", "k.yaml"]


def test_a_no_break_space_is_named_at_its_line_however_far_the_parser_gets(tmp_path):
    path = tmp_path / "k.tune.yaml"
    path.write_text("# a\xa0note\nkernel:\xa0k\n\n# why\n\nglobal: 1\n", encoding="utf-8")
    with pytest.raises(InputError, match=r"yaml:2: .*no-break spaces"):
        read_yaml(path)
