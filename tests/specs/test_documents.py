"""Specs and configs, as people save them and as they get them wrong."""

from pathlib import Path

import pytest

from tunesmith.errors import TunesmithError
from tunesmith.settings.config import load_config
from tunesmith.specs.loading import load_spec
from tunesmith.specs.problem import Problem

SPEC = """\
kernel: copy
parameters: {TILE: [8, 16], ON: [0, 1]}
constraints: ["TILE > 8"]
sizes: [{n: 64}]
global: [n]
local: [TILE]
arguments:
  x: {count: n}
  alpha: {value: 1e-3}
reference: copy.py:reference
"""


@pytest.fixture(autouse=True)
def folder(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    Path("copy.py").write_text("import shared\n\ndef reference(x): return x\n")
    Path("shared.py").write_text("")


def spec_of(text, encoding="utf-8"):
    Path("copy.tune.yaml").write_bytes(text.encode(encoding))
    return load_spec(Path("copy.tune.yaml"))


def problem_of(text, code="TILE"):
    return Problem(id="1", name="copy", origin="", code=code, signatures={}, spec=spec_of(text))


def test_the_baseline_defaults_to_the_first_valid_configuration():
    spec = spec_of(SPEC)
    assert spec.baseline == {"TILE": 16, "ON": 0}
    assert spec.arguments["alpha"].value == 0.001
    assert [spec.reference.path, *spec.reference.depends_on] == ["copy.py", "shared.py"]


def test_the_baseline_need_not_suit_the_first_size():
    text = SPEC.replace("TILE > 8", "n % TILE == 0").replace("{n: 64}", "{n: 8}, {n: 64}")
    assert spec_of(text + "baseline: {TILE: 16}").baseline == {"TILE": 16, "ON": 0}


def test_a_package_that_a_reference_imports_is_part_of_the_spec():
    Path("shared.py").write_text("from maths import norm")
    Path("maths").mkdir()
    Path("maths/__init__.py").write_text("from .norms import norm")
    Path("maths/norms.py").write_text("from . import norms")
    assert [*spec_of(SPEC).reference.depends_on][1:] == ["maths/__init__.py", "maths/norms.py"]


@pytest.mark.parametrize("encoding", ["utf-8", "utf-8-sig", "utf-16"])
def test_windows_files_read_the_same(encoding):
    assert spec_of("---\r\n\r\n" + SPEC.replace("\n", " \r\n"), encoding) == spec_of(SPEC)


@pytest.mark.parametrize(
    ("old", "new", "message"),
    [
        ("sizes:", "Sizes:", r"yaml:4: Sizes: unknown key; did you mean `sizes`"),
        ("{count: n}", "{cuont: n}", r"yaml:8: arguments.x.cuont: .* did you mean `count`"),
        ("TILE > 8", "TILES > 8", r"yaml:3: constraints: `TILES` is no parameter .* `TILE`"),
        ("TILE > 8", "TILE >", r"yaml:3: constraints.0: cannot read"),
        ("TILE > 8", "TILE > 99", r"constraints at size .*TILE > 99"),
        ("[8, 16]", "[8, big]", r"local: in `TILE`, `TILE` is not an integer"),
        ("[n]", "[max(n, 8)]", r"yaml:5: YAML ends `max\(n` at the comma; .* in quotes"),
        ("[0, 1]", "'0, 1'", r"yaml:2: parameters.ON: `0, 1` would be one value; write a list"),
        ("[0, 1]", "0..4", r"`0..4` would be one value"),
        ("[0, 1]", "[0, 1, ..., 4]", r"`...` would be one value"),
        ("{n: 64}", "{n:64}", r"yaml:4: .*put a space after the colon"),
        ("sizes:", "options: [$on]\nsizes:", r"yaml:4: options: `\$on` is no parameter; .* `ON`"),
        ("sizes:", "tolerance: 0.1\nsizes:", r"yaml:4: tolerance: .*keys are absolute, relative"),
        ("[8, 16]", "[8, 016]", r"yaml:2: parameters.TILE: `016` would be octal"),
        (' ["TILE > 8"]', "\n  - ! (TILE > 8)", r"yaml:4: YAML drops a leading `!`"),
        (' ["TILE > 8"]', "\n  - !ON || TILE > 8", r"yaml:4: .*in quotes"),
        ('"TILE > 8"', "!(TILE > 8)", r"yaml:3: .*in quotes"),
        ("sizes:", "defines: {P: &table}\nsizes:", r"yaml:4: YAML drops a leading `&`"),
        ("{count: n}", "{sizes: n}", r"arguments.x.sizes: unknown key; use one of: count, fill"),
        ("sizes:", "variants: {a: {local: 1}}\nsizes:", r"use one of: defines, options, req"),
        ("sizes:", "zzz: 1\nsizes:", r"use one of: (?!.*recorded)"),
        ("local: [TILE]", "local: [TILE, 1]", r"local: give `local` 1 dimensions"),
        ("local:", "global:", r"yaml:6: .*`global` appears twice"),
        ("  x:", "\tx:", r"yaml:8: is not valid YAML: .*replace the tabs"),
        ("kernel: ", "kernel:\xa0", r"yaml:1: .*no-break spaces"),
        ("kernel:", "```yaml\nkernel:", r"yaml:1: .*Markdown fence"),
        ("copy.py", "gone.py", r"yaml:10: reference: there is no file gone.py"),
        (":reference", ":refrence", r"yaml:10: .*no function `refrence`; did you mean `reference`"),
        ("kernel: copy", "kernel: copy\nbaseline: {TILE: 8}", r"baseline: .*TILE > 8"),
        ("sizes:", "variants: {a: {}, b: {requires: x}}\nsizes:", r"variants.b: is the same"),
        ("{n: 64}", "{n: 64}, {m: 1}", r"yaml:4: sizes.1: give every size the same names"),
        ("[n]", "[" * 40 + "]" * 40, r"past the limit of 32 levels"),
        ("[n]", "[" * 5000, r"yaml:5: .*(nesting depth|32 levels)"),
    ],
)
def test_a_mistake_is_named_with_its_place(old, new, message):
    with pytest.raises(TunesmithError, match=message):
        spec_of(SPEC.replace(old, new, 1))


@pytest.mark.parametrize(
    "typed",
    [
        "0x9E3779B9",
        "016",
        "1.000",
        "on",
        "OFF",
        "no",
        "NULL",
        "TRUE",
        "1e3",
        "1_000",
        "+5",
        ".5",
        "1:30",
        "2024-01-02",
        "0b11",
        "1.5f",
        "-0",
    ],
)
def test_a_define_is_what_was_typed(typed):
    assert spec_of(f"{SPEC}defines:\n  X: {typed}").defines == {"X": typed}
    Path("config.yaml").write_text(f"sources:\n a:\n  path: .\n  defines:\n   X: {typed}")
    assert load_config({}).sources["a"].defines == {"X": typed}


def test_numbers_and_switches_are_read_however_they_are_spelt():
    spec = spec_of(SPEC.replace("n: 64", "n: 0x40").replace("[n]", "[0x40]") + "screen: on")
    assert (spec.sizes, str(spec.global_size[0]), spec.screen) == (({"n": 64},), "64", True)
    assert "0x" not in spec.model_dump_json() + f"{spec.sizes[0]['n']}"


def test_aliases_that_would_explode_are_refused():
    levels = [f"a{n + 1}: &a{n + 1} [{', '.join([f'*a{n}'] * 9)}]" for n in range(12)]
    with pytest.raises(TunesmithError, match="past the limit"):
        spec_of("\n".join(["a0: &a0 [x]", *levels]))


def test_the_version_follows_what_can_change_a_trial_and_nothing_else():
    version = problem_of(SPEC).version
    for old, new in [("[8, 16]", "[16, 32]"), ("TILE > 8", "TILE > 4"), ("n: 64", "n: 128")]:
        assert problem_of(SPEC.replace(old, new)).version == version
    edits = [SPEC + "tolerance: {relative: 0.1}", SPEC + "options: -cl-mad-enable"]
    edits += [SPEC.replace("1e-3", "2.0"), SPEC.replace("global: [n]", "global: [2 * n]")]
    versions = [problem_of(text).version for text in edits] + [problem_of(SPEC, "TILE ").version]
    Path("shared.py").write_text("# edited")
    assert len({version, *versions, problem_of(SPEC).version}) == 7


def test_a_problem_survives_storage():
    problem = problem_of(SPEC)
    assert Problem.model_validate_json(problem.model_dump_json()).version == problem.version
    assert problem.build_options({"TILE": 8, "ON": 1}) == "-DTILE=8"


def test_settings_given_apart_amend_the_config_unless_they_stand_alone():
    Path("config.yaml").write_text("sources: {a: {path: .}}\ntune: {seed: 4}\nimports:\n")
    amended = load_config({"tune": {"seconds": 3}})
    assert (amended.tune.seed, amended.tune.seconds, [*amended.sources]) == (4, 3, ["a"])
    assert load_config({"tune": {"strategy": "Random"}}).tune.strategy == "random"
    assert load_config({"imports": "theirs"}).sources == {}


def test_a_mistake_is_blamed_on_the_config_file_that_holds_it():
    Path("config.yaml").write_text("sources: {a: {path: .}}\ntune: {seed: 4}")
    with pytest.raises(TunesmithError, match=r"^other.yaml: tune.second"):
        load_config({"tune": {"second": 3}}, Path("other.yaml"))
    Path("config.yaml").write_text("sources: {a: {path: .}}\ntune: {sed: 4}")
    with pytest.raises(TunesmithError, match=r"^config.yaml:2: tune.sed"):
        load_config({"tune": {"seconds": 3}}, Path("other.yaml"))


def test_a_config_mistake_stops_the_workflow_before_any_job(snakemake, tmp_path):
    Path("config.yaml").write_text("sources: {a: {path: .}}\ntune:\n  second: 3\n")
    output = snakemake(tmp_path, ok=False)
    assert "config.yaml:3: tune.second: unknown key; did you mean `seconds`?" in output
    assert not Path("results").exists()
