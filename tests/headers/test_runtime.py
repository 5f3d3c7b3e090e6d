"""runtime.hpp on a real device, under the sanitizers."""

import csv
import io
import random
from concurrent.futures import ThreadPoolExecutor

import pytest
from cpp_programs import compile_program, run
from headers.fleets import (
    PROGRAMS,
    local_devices,
)
from headers.launchable import ADD, write_launchable

from tunesmith.errors import InputError
from tunesmith.formats.winners import is_winners_file, read_winners
from tunesmith.imports.recognition import read_foreign
from tunesmith.settings.imports import Import

# Drivers leak at exit, and order their threads by means that the sanitizer cannot see.
SANITIZERS = {
    "ASAN_OPTIONS": "detect_leaks=0:protect_shadow_gap=0",
    "TSAN_OPTIONS": "ignore_noninstrumented_modules=1:halt_on_error=1",
}
WORK_GROUPS = "lws\nblur_64_32_1;8;4;1\nsum_7_1_1;0;0;0\n"
WINNERS = (
    "tunesmith_winners,kernel,version,size,type,vendor,architecture,name,driver,platform,"
    "parameters,time_ns,local_memory\n"
    '1,gemm,0a1b,m=8 n=9,gpu,AMD,gfx90a,"Card, ""big""",3.1,ROCm,A=1 B=-2,1500,64\n'
)
NO_WINNERS = WINNERS.splitlines(keepends=True)[0]


@pytest.fixture(scope="module")
def include(tmp_path_factory):
    return write_launchable(tmp_path_factory.mktemp("runtime"))


@pytest.fixture(scope="module")
def scenario(include):
    flags = ("-fsanitize=address,undefined", "-fno-sanitize-recover=all", "-D_GLIBCXX_ASSERTIONS")
    program = compile_program(
        [PROGRAMS / "use_runtime.cpp"], include, include.parent / "use", *flags
    )
    return lambda name, folder: run(program, name, folder, environment=SANITIZERS)


@pytest.mark.parametrize(
    "name",
    [
        "programs",
        "launches",
        "mistakes",
        "images",
        "defines",
        "comparisons",
        "outputs",
        "oversized",
        "rewritten",
        "own_kernels",
        "spec_kinds",
    ],
)
def test_scenario(scenario, name, tmp_path):
    scenario(name, tmp_path)


@pytest.mark.slow
def test_threads_share_a_runtime_without_a_race(include, tmp_path):
    program = compile_program(
        [PROGRAMS / "threads.cpp"], include, tmp_path / "t", "-fsanitize=thread"
    )
    assert "ThreadSanitizer" not in run(program, environment=SANITIZERS)


def test_binaries_survive_other_processes_and_damage(scenario, tmp_path):
    folder = tmp_path / "new" / "cache"
    with ThreadPoolExecutor() as pool:
        list(pool.map(scenario, ["disk"] * 3, [folder] * 3))
    (file,) = folder.iterdir()
    sound, stamp = file.read_bytes(), file.stat().st_ino
    assert any(each.driver.encode() in sound for each in local_devices())
    scenario("disk", folder)
    assert file.stat().st_ino == stamp, "a sound binary is loaded, not written again"
    for damaged in (b"", sound[:-100], sound[:-100] + bytes([sound[-100] ^ 1]) + sound[-99:]):
        file.write_bytes(damaged)
        scenario("disk", folder)
        assert file.read_bytes() != damaged
    scenario("disk", file / "cannot be a folder")


def test_a_shortlists_winner_is_saved_for_import(scenario, tmp_path):
    scenario("shortlist", tmp_path)
    text = (tmp_path / "winners.csv").read_text()
    assert is_winners_file(text)
    (batch,) = read_winners("w.csv", text)
    assert batch.device.key in {each.key for each in local_devices()}
    assert (batch.kernel.version, batch.size) == (ADD.version, {"n": 256})
    assert [(each.parameters, each.status) for each in batch.trials] == [({"MODE": 3}, "ok")]


def test_work_group_sizes_are_saved_for_import(scenario, tmp_path):
    scenario("work_groups", tmp_path)
    data = (tmp_path / "acl_tuner.csv").read_bytes()
    batches = list(read_foreign("acl_tuner.csv", data, Import(path=tmp_path, device="mine")))
    assert [each.kernel.name for each in batches] == ["bump_48_1_1", "bump_96_1_1"]


def loaded(scenario, folder, contents):
    for number, content in enumerate(contents):
        (folder / f"{number}.csv").write_bytes(
            content.encode() if isinstance(content, str) else content
        )
    scenario("tables", folder)
    outputs = (folder / f"{number}.csv.out" for number in range(len(contents)))
    return [path.read_bytes().decode(errors="replace") for path in outputs]


def resaved(text, separator):
    """The same table, as spreadsheets and editors leave it."""
    rows = list(csv.reader(text.splitlines(), delimiter=separator))
    for delimiter in ";,\t":
        for quoting in (csv.QUOTE_MINIMAL, csv.QUOTE_ALL):
            out = io.StringIO()
            padded = [row + [""] * (len(rows[-1]) - len(row)) for row in [*rows, [], []]]
            csv.writer(out, delimiter=delimiter, quoting=quoting).writerows(padded)
            yield out.getvalue()
    yield from (
        "\ufeff" + text,
        text.replace("\n", "\r"),
        text.replace("\n", "\n\n"),
        text.rstrip(),
    )
    yield from (
        f"sep={separator}\n{text}",
        f"Tuned on Monday\nYear{separator}2026\n\n{text}",
        text + text,
    )
    yield text.replace(separator + "1", f" {separator} 1")
    yield text.replace(rows[0][0], rows[0][0].upper(), 1)


def test_tables_load_however_they_were_saved(scenario, tmp_path):
    headerless = WORK_GROUPS.removeprefix("lws\n")
    with_modifier = "lws wbsm\n" + headerless.replace("\n", ";-2\n")
    first_wins = WORK_GROUPS + "sum_7_1_1;7;1;1\n"
    groups = [*resaved(WORK_GROUPS, ";"), headerless, with_modifier, first_wins]
    winners = [*resaved(WINNERS, ",")]
    expected = [WORK_GROUPS + NO_WINNERS] * len(groups) + ["lws\n" + WINNERS] * len(winners)
    assert loaded(scenario, tmp_path, groups + winners) == expected
    clean = list(read_winners("w.csv", WINNERS))
    for text in winners:
        assert list(read_winners("w.csv", text.removeprefix("\ufeff")))[-1:] == clean, text


def test_a_malformed_row_is_named(scenario, tmp_path):
    faults = {
        WORK_GROUPS + "\nshort;1;2\n": ":5: expected a row",
        "a;1;1;1\r\nb;1;x;1\r\n": ":2: a work-group size must be a whole number, not `x`",
        "a;1;1\nb;1;1;1": ":1: expected a row",
        "a;-1;1;1": ":1: a work-group size must",
        "a;1;1;99999999999": ":1: the work-group size 99999999999 is too large",
        'a;1;1;1\n"b;1;1;1\n': ":2: a quotation mark is never closed",
        "no table at all": ":1: expected a row",
        WORK_GROUPS.encode("utf-16"): ":1: is not UTF-8",
        ";" * 5000: ":1: has over 1024 fields",
        WINNERS.replace("\n1,", "\n2,"): ":2: has format version 2",
        WINNERS.replace("1500", "1.5e3"): ":2: time_ns must",
        WINNERS.replace("driver,", ""): ":1: lacks the column driver",
    }
    outputs = loaded(scenario, tmp_path, [*faults])
    for number, (text, message) in enumerate(faults.items()):
        assert f"{number}.csv{message}" in outputs[number]
        if isinstance(text, str) and is_winners_file(text):
            with pytest.raises(InputError, match=f"w.csv{message[:3]}"):
                list(read_winners("w.csv", text))


def mutated(rng):
    data = bytearray(rng.choice([WORK_GROUPS, WINNERS]).encode())
    inserts = [
        *(bytes([c]) for c in b'";,|\t\r\n -.09\xff'),
        b"\xef\xbb\xbf",
        b"lws",
        b'""',
        b"9" * 25,
    ]
    for _ in range(rng.randint(1, 4)):
        at = rng.randrange(len(data) + 1)
        data[at : at + rng.choice([0, 0, 1, 9])] = rng.choice([*inserts, b"", data[-20:]])
    return bytes(data)


def test_any_table_is_refused_whole_or_survives_saving(scenario, tmp_path):
    rng = random.Random(0)
    findings = ['"a\n,,,,";1;1;1\n']
    outputs = loaded(scenario, tmp_path, findings + [mutated(rng) for _ in range(1500)])
    assert outputs[0].startswith("lws\n" + findings[0])
    accepted = sum(output.startswith("lws\n") for output in outputs)
    assert 200 < accepted < 1300


def test_tables_of_the_first_release_still_load(scenario, tmp_path):
    groups, winners = (path.read_text() for path in sorted(PROGRAMS.parent.glob("data/*.csv")))
    assert loaded(scenario, tmp_path, [groups, winners]) == [groups + NO_WINNERS, "lws\n" + winners]
    (batch,) = read_winners("winners.csv", winners)
    assert (batch.kernel.version, batch.trials[0].parameters) == (ADD.version, {"MODE": 3})


def test_a_winner_keeps_values_that_are_no_integers():
    text = WINNERS.replace("A=1 B=-2", "A=1e-30 B=unsigned/**/int C= D=0x9E3779B9 E=0.5f F=2.0")
    (batch,) = read_winners("w.csv", text)
    values = [1e-30, "unsigned int", "", "0x9E3779B9", "0.5f", 2.0]
    assert [*map(repr, batch.trials[0].parameters.values())] == [*map(repr, values)]
