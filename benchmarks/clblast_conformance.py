"""Check the CLBlast import and export against upstream's own results and its real library.

    python benchmarks/clblast_conformance.py DATA [--tuners FOLDER]

DATA holds `clblast_tuner/adreno7?0/` and `clblast_database/database_adreno.json`. The client check
needs Debian's clblast-utils (on the PATH, or in --tuners) and libclblast-dev.
"""

import argparse
import json
import re
import shutil
import sqlite3
import sys
from contextlib import chdir, closing
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import Any

from cpp_toolchain import run

HERE = Path(__file__).resolve().parent
TUNER_RUNS = {
    "xdot": ["-n", "16384"],
    "xaxpy": ["-n", "131072", "-fraction", "10"],
}


def merge(folder: Path, *imports: Path) -> Path:
    """Run the real workflow on these imports alone, and return its results folder."""
    folder.mkdir()
    settings = {"imports": [*map(str, imports)], "exports": ["clblast"]}
    (folder / "config.yaml").write_text(json.dumps(settings))
    run(sys.executable, "-m", "snakemake", "-s", HERE.parent / "Snakefile", "-d", folder, "-c1")
    return folder / "results"


def query(results: Path, sql: str) -> list[Any]:
    with closing(sqlite3.connect(results / "defaults.db")) as connection:
        return connection.execute(sql).fetchall()


def sections_of(path: Path) -> dict[str, dict[str, float]]:
    return {
        json.dumps(section | {"results": None}, sort_keys=True): dict(section["results"])
        for section in json.loads(path.read_bytes())["sections"]
    }


def check_adreno(data: Path, scratch: Path) -> bool:
    upstream = data / "clblast_database" / "database_adreno.json"
    results = merge(scratch / "adreno", *sorted(data.glob("clblast_tuner/adreno*")))
    expected = {
        (each["clblast_device_architecture"], each["kernel"], each["precision"]): min(
            time for _, time in each["results"]
        )
        for each in json.loads(upstream.read_bytes())["sections"]
    }
    shipped = query(
        results,
        "SELECT d.architecture, kernel, variant, time_ms FROM defaults d"
        " JOIN kernels USING (version, kernel)"
        " JOIN trials t USING (version, kernel, size, parameters)"
        " JOIN devices ON devices.device = t.device AND devices.architecture = d.architecture"
        " WHERE level = 'device' AND rank = 1",
    )
    same = sum(expected.get(row[:3]) == row[3] for row in shipped)
    print(f"Adreno winners with upstream's time: {same} of {len(expected)}")

    exported = results / "export" / "clblast"
    is_upstreams = sections_of(exported / "database.json") == sections_of(upstream)
    print(f"exported database.json has upstream's sections, fields and times: {is_upstreams}")
    again = merge(scratch / "again", exported / "database.json")
    tables = ("trials", "best", "defaults")
    unchanged = all(
        query(results, f"SELECT * FROM {t}") == query(again, f"SELECT * FROM {t}") for t in tables
    )
    print(f"importing that export gives the same {', '.join(tables)}: {unchanged}")
    return same == len(expected) == len(shipped) and is_upstreams and unchanged


def check_client(scratch: Path, tuners: str | None) -> bool:
    tuned = scratch / "tuned"
    tuned.mkdir()
    for family, sizes in TUNER_RUNS.items():
        tuner = shutil.which(f"clblast_tuner_{family}", path=tuners)
        if not tuner:
            sys.exit(
                f"clblast_tuner_{family} was not found; install clblast-utils or give --tuners"
            )
        with chdir(tuned):
            run(tuner, "-precision", "32", "-runs", "2", *sizes)
    headers = merge(scratch / "client", tuned) / "export" / "clblast" / "database" / "kernels"
    overrides = []
    for header in sorted(headers.glob("*/*_32.hpp")):
        text = header.read_text()
        entry = re.search(r'"(\w+)", Precision::kSingle, \{(.*?)\}', text)
        row = re.search(r"Name\{.*Params\{(.*?)\}", text)
        assert entry and row, f"{header} has no row for the device"
        pairs = zip(re.findall(r"\w+", entry[2]), re.findall(r"\d+", row[1]), strict=False)
        overrides += [f"{entry[1]} {name} {value}" for name, value in pairs]
    client = scratch / "clblast_client"
    run("g++", "-std=c++17", HERE / "clblast_client.cpp", "-lclblast", "-lOpenCL", "-o", client)
    print(run(client, text="\n".join(overrides)), end="")
    return bool(overrides)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("data", type=Path)
    parser.add_argument("--tuners", type=lambda text: str(Path(text).resolve()))
    arguments = parser.parse_args()
    with TemporaryDirectory() as scratch:
        adreno = check_adreno(arguments.data.resolve(), Path(scratch))
        client = check_client(Path(scratch), arguments.tuners)
    sys.exit(not (adreno and client))


if __name__ == "__main__":
    main()
