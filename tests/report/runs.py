"""Small results with known answers, and the report that comes of them."""

import json
import sqlite3
from contextlib import closing
from html.parser import HTMLParser

from defaults.foreign_files import defaults_from
from defaults.results_files import gpu, merged, problem, tuning_database

from tunesmith.comparing.findings import Comparison, store_comparison
from tunesmith.digests import file_digest
from tunesmith.interposer.tuned_library import LIBRARY
from tunesmith.record.time_profile import LABELS, TimeProfile, store_profile
from tunesmith.report.writing import write_report
from tunesmith.settings.imports import Aliases
from tunesmith.specs.recorded import Recorded, RecordedLaunch
from tunesmith.storage.files import replace_text

HOSTILE = """</script><!--<script>"'><img id=x src=x onerror=document.title=1>$$x^2$$ @{x} &amp;"""


def tuned(path, device, outcomes, best, kernel=None, spreads=(0.0, 0.0), detail=None):
    """As tuning writes it: the first of `outcomes` is the baseline."""
    tuning_database(path, device, outcomes, kernel, best)
    with closing(sqlite3.connect(path)) as connection, connection:
        connection.execute("UPDATE trials SET sequence = rowid")
        connection.execute("UPDATE trials SET detail = ? WHERE status != 'ok'", [detail])
        connection.execute(
            """UPDATE best SET baseline_spread_ms = ?, spread_ms = ?, (baseline, baseline_ms) =
               (SELECT parameters, time_ms FROM trials WHERE sequence = 1)""",
            spreads,
        )
    return path


def hostile_run(folder):
    """Every name and log is markup. Two devices, so that the maps are drawn."""
    outcomes = {(1, 1): 8.0, (2, 1): 4.0, (3, 1): 3.0, (1, 2): 7.0, (2, 2): 3.5, (3, 2): 2.0}
    kernel = problem(parameters={"W": [1, 2, 3, 4], "H": [1, 2]}, baseline={"W": 1, "H": 1})
    outcomes[4, 1] = "compile_error"
    paths = [
        tuned(
            folder / f"{n}.db", gpu(HOSTILE + n, HOSTILE), outcomes, (3, 2), kernel, detail=HOSTILE
        )
        for n in "ab"
    ]
    for path in paths:
        with closing(sqlite3.connect(path)) as connection, connection:
            connection.execute("UPDATE kernels SET kernel = ?, problem = NULL", [HOSTILE])
            for table in ("trials", "best"):
                connection.execute(
                    f"UPDATE {table} SET size = ?, parameters = replace(parameters, '\"W\"', ?)",
                    [json.dumps({HOSTILE: 1}), json.dumps("$$<b>\ufffd</b>$$")],
                )
    return report_of(folder, [], paths)


def report_of(folder, tuning, imported=(), corpora=(), **options):
    target = folder / "report.html"
    write_report(merged(folder, tuning, imported), list(corpora), target, **options)
    return Page(target)


def report_of_imports(folder, *entries, **aliases):
    defaults, target = defaults_from(folder, *entries, **aliases), folder / "report.html"
    inputs = {"imported": [folder / "imported.db"], "aliases": Aliases(**aliases)}
    write_report(defaults, [], target, **inputs)
    return Page(target)


def profile(**seconds):
    return TimeProfile(**dict.fromkeys(LABELS, 0.0) | seconds)


def recorded_run(folder, time_profile, recorded_on="A"):
    """The program `app`, whose kernel took 60 ms and is three times as fast once tuned."""
    launch = RecordedLaunch(
        size={"n": 64}, arguments=(), launches=30, device_ms=60, share=1, device=recorded_on
    )
    recorded = Recorded(folder="recordings/app", programs=("key",), launches=(launch,))
    path = tuned(folder / "a.db", gpu("A"), {1: 9.0, 2: 3.0}, 2, problem(recorded=recorded))
    if time_profile:
        store_profile(folder / "recordings/app", time_profile)
    return report_of(folder, [path], recordings=(folder / "recordings/app",))


def compared(folder, **results):
    """What `compare` leaves of `app`: 2 s plain and 1 s tuned."""
    replace_text(folder / LIBRARY, "a library")
    counts = {"reads": 4, "bytes": 64, "varying_reads": 0, "tuned_runs": 2, "differing_runs": 0}
    causes = {"differing_kernels": [], "tolerated_kernels": [], "differs_without_kernels": False}
    times = {"plain_ms": 60, "tuned_ms": 30, "gain": 2, "predicted_gain": 3}
    found = {
        "program": "app",
        "library": file_digest(folder / LIBRARY),
        "wall": {"plain": [2.0, 2.0], "tuned": [1.0, 1.0], "gain": 2, "predicted_gain": 1.1},
        "kernels": [{"kernel": "scale", "launches": 30, "tuned_launches": 29, **times}],
        "results": {"verdict": "same", "tuned_status": None, **counts, **causes, **results},
        "withheld": [],
        "before": profile(building=1.5, waiting=0.5),
        "after": profile(building=0.3, waiting=0.7),
    }
    store_comparison(folder, Comparison.model_validate(found))


def altered(path, *statements):
    with closing(sqlite3.connect(path)) as connection, connection:
        for statement in statements:
            connection.execute(statement)
    return path


class Page(HTMLParser):
    """What a browser without scripts sees."""

    def __init__(self, path):
        super().__init__()
        self.path, self.tags, self.scripts = path, [], []
        self._pieces, self._section, self._tag = {}, None, None
        self.feed(path.read_text("utf-8"))

    def handle_starttag(self, tag, attrs):
        self.tags.append((tag, dict(attrs)))
        self._tag = tag
        if tag == "section":
            self._section = dict(attrs)["id"]
        if tag == "tr":
            self._pieces.setdefault(self._section, []).append("|")

    def handle_data(self, data):
        if self._tag == "script":
            self.scripts += filter(str.strip, [data])
        elif self._tag != "style":
            self._pieces.setdefault(self._section, []).append(data)

    def text(self, section):
        """Words with single spaces, and a bar before each row of a table."""
        return " ".join(" ".join(self._pieces[section]).split())

    @property
    def data(self):
        return json.loads(self.scripts[0])
