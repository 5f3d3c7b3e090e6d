import gzip
import json
import logging
import os
import sqlite3
import zipfile
from contextlib import closing

import pytest
from defaults.foreign_files import (
    cache_text,
    clblast_run,
    defaults_from,
    imported,
    t4_result,
    write,
)
from defaults.results_files import gpu, merged, query, shortlist, tuning_database, without_spec

from tunesmith import archives
from tunesmith.errors import InputError, TunesmithError

TRIALS = "SELECT parameters ->> 'W', status, time_ms FROM trials ORDER BY 1"


def test_order_packing_and_repeats_change_no_byte(tmp_path):
    files = [
        write(tmp_path / "a.json", clblast_run({64: 2.0, 128: 1.0})),
        write(tmp_path / "b.json", clblast_run({64: 1.5, 256: 3.0})),
        write(tmp_path / "c.json", cache_text({1: 2.0, 2: 1.0}, device="")),
        write(tmp_path / "d.csv", "blur_8_8_1;2;2;1\n"),
        tuning_database(tmp_path / "e.db", gpu("A"), {1: 2.0, 2: 1.0}, best=2),
    ]
    with zipfile.ZipFile(tmp_path / "all.zip", "w") as archive:
        for index, file in enumerate(reversed(files)):
            archive.writestr(f"../{index}", gzip.compress(file.read_bytes()))
        archive.writestr("__MACOSX/._a.json", "junk")
    plain = defaults_from(tmp_path / "plain", *files)
    packed = defaults_from(tmp_path / "packed", tmp_path / "all.zip", files[1], files[1])
    assert plain.read_bytes() == packed.read_bytes()
    repeated = "SELECT time_ms FROM trials WHERE parameters ->> 'WGS' = 64"
    assert query(plain, repeated) == [(1.5,)]


def test_only_changed_files_are_read_again(tmp_path, caplog):
    caplog.set_level(logging.INFO, "tunesmith")
    for name in "abc":
        write(tmp_path / "in" / f"{name}.json", cache_text({1: 2.0}, device=name, kernel=name))
    imported(tmp_path / "out", tmp_path / "in")
    write(tmp_path / "in" / "a.json", cache_text({1: 3.25}, device="a", kernel="a"))
    (tmp_path / "in" / "b.json").unlink()
    again = defaults_from(tmp_path / "out", tmp_path / "in")
    assert "read 1 of 2 files" in caplog.text
    assert query(again, "SELECT device, time_ms FROM trials") == [("a", 3.25), ("c", 2.0)]
    assert again.read_bytes() == defaults_from(tmp_path / "fresh", tmp_path / "in").read_bytes()


def test_impossible_times_never_win(tmp_path):
    times = {32: 0.0, 64: -1.0, 128: 3.4028e38, 256: 9.0, 512: float("inf")}
    text = json.dumps(clblast_run(times)).replace("Infinity", "inf")
    own = tuning_database(tmp_path / "own.db", gpu("A"), {1: 9.0, 2: 0.0, 3: -1.0}, best=2)
    defaults = defaults_from(tmp_path, write(tmp_path / "a.json", text), own)
    assert query(defaults, "SELECT time_ms FROM best") == [(9.0,), (9.0,)]
    chosen = query(defaults, "SELECT DISTINCT parameters FROM defaults ORDER BY 1")
    assert chosen == [('{"VW":1,"WGS":256,"WPT":1}',), ('{"W":1}',)]


def test_clblast_keeps_adrenos_sizes_precisions_and_scalars_apart(tmp_path):
    changes = [
        {},
        {"clblast_device_architecture": "OpenCL C 3.0 Adreno(TM) 740"},
        {"arg_n": "8"},
        {"precision": "16"},
        {"arg_alpha": "0.00"},
    ]
    for index, change in enumerate(changes):
        write(tmp_path / "in" / f"{index}.json", clblast_run({64: 1.0 + index}, **change))
    write(tmp_path / "in" / "pass.json", clblast_run({32: 0.5}, "xaxpy_12", arg_alpha="2.000000"))
    defaults = defaults_from(tmp_path, tmp_path / "in")
    assert sorted(query(defaults, "SELECT time_ms FROM best")) == [(0.5,), (2,), (3,), (4,), (5,)]


def test_clblast_of_2016_has_several_kernels_in_a_file_and_meets_todays_device(tmp_path):
    old = {key: value for key, value in clblast_run({}).items() if not key.startswith("clblast")}
    old |= {"device": "Tesla K40m", "device_vendor": "NVIDIA Corporation", "device_type": "GPU"}
    old["results"] = [{"kernel": k, "time": 1, "parameters": {k: 1}} for k in ("A", "B")]
    today = tuning_database(tmp_path / "k40.db", gpu("Tesla K40m", architecture="SM3.5"), {1: 1.0})
    defaults = defaults_from(tmp_path, write(tmp_path / "old.json", old), today)
    assert query(defaults, "SELECT kernel FROM kernels ORDER BY 1") == [("A",), ("B",), ("scale",)]
    identities = query(defaults, "SELECT DISTINCT vendor, architecture FROM devices")
    assert identities == [("NVIDIA", "SM3.5")]


def test_clblast_does_not_escape_names(tmp_path):
    text = json.dumps(clblast_run({64: 1.0}, clblast_device_name="NAME"), indent=1)
    file = write(tmp_path / "a.json", text.replace("NAME", 'The 15" C:\\GPU'))
    assert query(imported(tmp_path, file), "SELECT name FROM devices") == [('The 15" C:\\GPU',)]


@pytest.mark.parametrize("ending", ["}\n}", "", ",\n", ',\n"4": {"W": 4, "ti', "}\n"])
def test_kernel_tuner_caches_closed_and_interrupted(tmp_path, ending):
    times = {1: "CompilationFailedConfig", 2: {"__error__": "RuntimeFailedConfig"}, 3: 1.5}
    file = write(tmp_path / "cache.json", cache_text(times).removesuffix("}\n}") + ending)
    expected = [(1, "compile_error", None), (2, "launch_error", None), (3, "ok", 1.5)]
    assert query(imported(tmp_path, file), TRIALS) == expected


def test_t4_units_and_failures(tmp_path):
    results = [
        t4_result(1, 2.0),
        t4_result(2, 500, "Microseconds", name="TotalDuration"),
        t4_result(3, 80, "GFLOP/s", name="speed") | {"times": {"runtimes": [1, 2]}},
        t4_result(4, 0.1, invalidity="correctness"),
    ]
    file = write(tmp_path / "a.json", {"metadata": {"timeunit": "seconds"}, "results": results})
    expected = [(1, "ok", 2000), (2, "ok", 0.5), (3, "ok", 1500), (4, "wrong", None)]
    assert query(imported(tmp_path, file), TRIALS) == expected


def test_a_t4_time_without_a_unit_has_that_of_the_others_if_they_agree(tmp_path):
    results = [t4_result(1, 500, "us"), t4_result(2, "250")]
    file = write(tmp_path / "a.json", {"results": results})
    assert query(imported(tmp_path, file), TRIALS) == [(1, "ok", 0.5), (2, "ok", 0.25)]
    write(file, {"results": [*results, t4_result(3, 1, "ms")]})
    with pytest.raises(InputError, match=r"results\.1: its time has no unit"):
        imported(tmp_path, file)


def test_spellings_of_one_number_or_name_are_one(tmp_path):
    plain = cache_text({1: 2.0}, size=[64, 8], FILTER=3)
    respelt = cache_text({1: 2}, "NVIDIA\xa0A100\0", " scale ", [64.0, "8"], FILTER="3")
    a, b = (
        defaults_from(tmp_path, write(tmp_path / f"{n}.json", text)).read_bytes()
        for n, text in enumerate([plain, respelt])
    )
    assert a == b


def test_an_entry_supplies_only_what_a_clblast_file_lacks(tmp_path):
    run = clblast_run({64: 1.0}, clblast_device_name="", clblast_device_type=" gpu ")
    entry = {"path": write(tmp_path / "a.json", run), "device": "Phone", "vendor": "ARM"}
    rows = query(imported(tmp_path, entry), "SELECT type, vendor, architecture, name FROM devices")
    assert rows == [("gpu", "Qualcomm", run["clblast_device_architecture"], "Phone")]


def test_nameless_files_stay_apart_until_an_entry_names_them(tmp_path):
    a, b = (write(tmp_path / f"{w}.json", {"results": [t4_result(w, w, "ms")]}) for w in (1, 2))
    counts = "SELECT count(DISTINCT device), count(DISTINCT version), min(device) FROM trials"
    assert query(defaults_from(tmp_path, a, b), counts)[0][:2] == (2, 2)
    entries = ({"path": path, "device": "RTX 2080", "kernel": "add"} for path in (a, b))
    assert query(defaults_from(tmp_path, *entries), counts) == [(1, 1, "RTX 2080")]


def test_journals_and_thumbnails_in_a_folder_stop_nothing(tmp_path):
    write(tmp_path / "in" / "journal" / "a.jsonl", '{"format": 1}\n{"record": "Trial"}\n')
    write(tmp_path / "in" / "Thumbs.db", b"\xd0\xcf\x11\xe0")
    tuning_database(tmp_path / "in" / "a.db", gpu("A"), {1: 1.0})
    assert query(imported(tmp_path, tmp_path / "in"), TRIALS) == [(1, "ok", 1.0)]


def test_a_processor_known_only_by_name_is_no_gpu(tmp_path):
    names = ["Intel(R) Core(TM) i7-8700 CPU", "AMD Ryzen 7 5800H with Radeon Graphics"]
    files = [write(tmp_path / f"{name}.json", cache_text({1: 1.0}, name)) for name in names]
    assert query(imported(tmp_path, *files), "SELECT type FROM devices") == [("cpu",)] * 2


def test_winners_with_moved_columns_and_in_another_encoding(tmp_path):
    text = (
        "kernel,version,size,type,vendor,architecture,name,driver,platform,"
        "parameters,time_ns,local_memory,tunesmith_winners\n"
        "scale,0a,n=8,gpu,AMD,gfx1,Radeon\N{TRADE MARK SIGN}\xa0Pro,3,ROCm,W=2,1500,0,1\n"
    )
    database = imported(tmp_path, write(tmp_path / "a.csv", text))
    assert query(database, "SELECT name FROM devices") == [("Radeon\N{TRADE MARK SIGN} Pro",)]
    with pytest.raises(InputError, match=r"b\.csv:2: is not UTF-8"):
        imported(tmp_path, write(tmp_path / "b.csv", text.encode("cp1252")))


def test_the_closer_entry_names_a_file_in_an_imported_folder(tmp_path):
    file = write(tmp_path / "in" / "a.json", cache_text({1: 1.0}, device=""))
    write(tmp_path / "in" / "README.md", "Results from the lab")
    database = imported(tmp_path, file.parent, {"path": file, "device": "Instinct MI250X"})
    assert query(database, "SELECT vendor, name FROM devices") == [("AMD", "Instinct MI250X")]


@pytest.mark.parametrize(
    "text",
    [
        "a;1;2;3\nb;0;0;0\na;9;9;9\n",
        "\ufefflws\r\na;1;2;3;surplus\r\n\r\nb;0;0;0",
        "a\t1.0\t2.0\t3E+00\nb\t0.0\t0.0\t0.0\n",
        'Tuned on Monday\n"a",1,2,3\n,,,\n"b",0,0,0\n',
    ],
)
def test_acl_rows_are_stated_choices(tmp_path, text):
    entry = {"path": write(tmp_path / "tuner.csv", text), "device": "Mali-G78"}
    defaults = defaults_from(tmp_path, entry)
    rows = query(defaults, "SELECT kernel, level, vendor, parameters ->> 'LOCAL_Z' FROM defaults")
    assert sorted(rows) == [("a", "device", "ARM", 3), ("b", "device", "ARM", 0)]
    assert not query(defaults, "SELECT * FROM trials")


@pytest.mark.parametrize("is_local", [True, False])
def test_a_saved_work_group_size_reaches_its_kernel(tmp_path, is_local):
    size, here = {"x": 64}, {(0, 0, 0): 2.0, (8, 1, 1): "wrong"}
    own = tuning_database(tmp_path / "here.db", gpu("A"), here, without_spec(size), size=size)
    rows = "scale_64_1_1;16;1;1\nscale_32_1_1;8;1;1\nscale_16_4_1;4;1;1\n"
    entry = {"path": write(tmp_path / "acl_tuner.csv", rows), "device": "Mali-G78"}
    defaults = defaults_from(tmp_path, entry, own, tuning=[own] * is_local)
    kernels = query(defaults, "SELECT kernel FROM kernels ORDER BY 1")
    assert kernels == [("scale",), ("scale_16_4_1",)]
    assert shortlist(defaults, "device", size, name="Mali-G78") == [(16, 1, 1), (0, 0, 0)]
    assert shortlist(defaults, "device", size | {"x": 32}, name="Mali-G78") == [(0, 0, 0)]
    assert shortlist(defaults, "global", size) == [(0, 0, 0)]


def test_foreign_results_join_a_local_kernel_only_when_vouched_for(tmp_path):
    local = tuning_database(tmp_path / "here.db", gpu("A"), {1: 2.0, 2: 1.0})
    file = write(tmp_path / "cache.json", cache_text({1: 3.0, 5: 1.0, 19: 0.1}, FILTER=3))
    of_local = "SELECT count(DISTINCT device) FROM trials JOIN kernels USING (version) WHERE local"
    assert query(defaults_from(tmp_path, file, tuning=[local]), of_local) == [(1,)]
    entry = {"path": file, "vouch": True, "size": {"n": 64}}
    defaults = defaults_from(tmp_path, entry, tuning=[local])
    assert query(defaults, of_local) == [(2,)]
    assert shortlist(defaults, "device", name="NVIDIA A100") == [5, 1]

    other = entry | {"path": write(tmp_path / "other.json", cache_text({1: 1.0}, FILTER=5))}
    for entries, cause in [
        ([entry | {"size": None}], "set `size:`, with the names n"),
        ([entry | {"kernel": "scael"}], "did you mean `scale`"),
        ([entry, other], "some have"),
    ]:
        with pytest.raises(TunesmithError, match=cause):
            defaults_from(tmp_path, *entries, tuning=[local])


def _spoilt(content, old, new):
    return (content if isinstance(content, str) else json.dumps(content, indent=1)).replace(
        old, new
    )


@pytest.mark.parametrize(
    ("name", "text", "marker", "cause"),
    [
        ("a.json", _spoilt(clblast_run({64: 1.5}), "1.5", "oops"), "oops", "not valid JSON"),
        ("a.json", _spoilt(clblast_run({1: 1, 2: 1.5}), "1.5", '"oops"'), "oops", "results.1.time"),
        ("a.json", _spoilt(cache_text({1: 1, 2: 1.5}), "1.5", '"oops"'), "oops", "cache.2.time"),
        ("a.json", _spoilt(cache_text({1: 1, 2: 1.5}), "1.5", "oops"), "oops", "not valid JSON"),
        ("a.json", json.dumps({"results": [t4_result(1, 1, "ells")]}), "ells", "no unit of time"),
        ("a.csv", "a;1;1;1\nb;1;oops;1\n", "oops", "no work-group size"),
        ("a.csv", "lws wbsm\nb;1;1;1\n", "b;", "an id and 4 numbers"),
        ("a.csv", "a;1;1;1\nb;1.000;1;1\n", "1.000", "no work-group size"),
        ("a.csv", 'a;1;1;1\n"b;c";1;1;1\n', "b;c", "the id 'b;c'"),
        ("a.json", json.dumps(clblast_run({1: 1}, clblast_device_type="GPU.")), "GPU.", "no type"),
        ("a.json", cache_text({1: 1}, device="\ud800"), "ud800", "half of a character"),
        ("a.json", "[" * 100_000, None, "nested too deeply"),
        ("a.gz", gzip.compress(b"{}" * 99)[:-9], None, "cannot be unpacked"),
        ("a.txt", "hello", None, "holds no results"),
    ],
    ids=range(14),
)
def test_a_malformed_file_is_named_with_line_and_cause(tmp_path, name, text, marker, cause):
    with pytest.raises(InputError, match=cause) as caught:
        imported(tmp_path, write(tmp_path / name, text))
    assert str(caught.value.file).endswith(name)
    assert caught.value.line == (marker and text[: text.index(marker)].count("\n") + 1)


@pytest.mark.parametrize(
    ("change", "cause"),
    [
        ("trials SET parameters = '{' WHERE rowid = 2", "row 2 of `trials` has parameters that"),
        ("trials SET status = 'great'", "row 1 of `trials` has an unknown status"),
        ("best SET baseline_ms = 'slow'", "row 1 of `best` has an impossible baseline_ms"),
        ("best SET size = '{}'", "row 1 of `best` has no trials"),
        ("kernels SET problem = json_remove(problem, '$.signatures.scale')", "no signature for"),
        (
            "kernels SET problem = json_remove(problem, '$.spec.global', '$.spec.global_size')",
            "row 1 of `kernels`: problem: its spec has no launch",
        ),
    ],
)
def test_a_damaged_database_is_named_with_its_row(tmp_path, change, cause):
    file = tuning_database(tmp_path / "a.db", gpu("A"), {1: 1.0, 2: 2.0}, best=1)
    with closing(sqlite3.connect(file)) as connection, connection:
        connection.execute(f"UPDATE {change}")
    with pytest.raises(InputError, match=cause):
        imported(tmp_path, file)


def test_a_truncated_database_is_named(tmp_path):
    file = tuning_database(tmp_path / "a.db", gpu("A"), {1: 1.0})
    with pytest.raises(InputError, match=r"a\.db: cannot be read as a database"):
        imported(tmp_path, write(file, file.read_bytes()[:9000]))


def test_unpacking_stops_at_the_limit(tmp_path, monkeypatch):
    monkeypatch.setattr(archives, "MAX_BYTES", 1000)
    with pytest.raises(InputError, match="larger than the limit"):
        imported(tmp_path, write(tmp_path / "a.gz", gzip.compress(b" " * 2000)))


def test_a_merged_database_can_be_imported_in_its_turn(tmp_path):
    sources = [
        tuning_database(tmp_path / f"{n}.db", gpu(n), {1: 2.0, 2: 1.0}, best=2) for n in "AB"
    ]
    first = merged(tmp_path, sources)
    second = defaults_from(tmp_path / "next", first)
    for table in ("trials", "best", "defaults"):
        assert query(second, f"SELECT * FROM {table}") == query(first, f"SELECT * FROM {table}")


@pytest.mark.slow
def test_a_maintainer_merges_contributions_and_a_bad_one_spoils_nothing(tmp_path, snakemake):
    write(tmp_path / "in" / "{odd} name.json", clblast_run({64: 2.0, 128: 1.0}))
    os.utime(tmp_path / "in" / "{odd} name.json", (1 << 32, 1 << 32))  # from a clock that is ahead
    write(tmp_path / "config.yaml", "imports: [in]\nexports: [clblast]\n")
    snakemake(tmp_path)
    assert (tmp_path / "results/export/clblast/database/kernels/xaxpy/xaxpy_32.hpp").exists()
    before = (tmp_path / "results/defaults.db").read_bytes()
    write(tmp_path / "in" / "bad.json", '{\n"kernel_family": }')
    os.utime(tmp_path / "in" / "bad.json", (0, 0))  # as unpacked from an archive
    for _ in range(2):  # a failure is not taken for done
        assert "in/bad.json:2: is not valid JSON" in snakemake(tmp_path, ok=False)
    assert (tmp_path / "results/defaults.db").read_bytes() == before
