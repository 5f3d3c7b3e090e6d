"""Write `report.html`."""

import base64
import hashlib
from importlib.resources import files
from pathlib import Path

from jinja2 import Environment, PackageLoader, StrictUndefined, Template
from threadpoolctl import threadpool_limits

from tunesmith import __version__
from tunesmith.comparing.text import result_sentences
from tunesmith.logs import logger
from tunesmith.report.checks import checks_of
from tunesmith.report.contents import ReportedResults
from tunesmith.report.failures import MEANINGS, failures_of
from tunesmith.report.gains import board_of
from tunesmith.report.kernel_statuses import statuses_of
from tunesmith.report.next_steps import next_steps_of
from tunesmith.report.origins import origins_of
from tunesmith.report.programs import programs_of
from tunesmith.report.replacements import replacements_of
from tunesmith.report.savings import savings_of
from tunesmith.report.studies import Studies
from tunesmith.report.time_pictures import VERDICTS, programs_pictured
from tunesmith.report.wording import counted, duration, figure, seconds
from tunesmith.settings.imports import Aliases
from tunesmith.storage.databases import read_database
from tunesmith.storage.files import replace_text
from tunesmith.storage.notes import read_notes
from tunesmith.storage.results import RESULTS


def write_report(
    defaults: Path,
    corpora: list[Path],
    target: Path,
    devices: tuple[str, ...] = (),
    untuned: tuple[str, ...] = (),
    tuning: list[Path] | None = None,
    imported: list[Path] | None = None,
    aliases: Aliases | None = None,
    recordings: tuple[Path, ...] = (),
) -> None:
    """`devices` are this workflow's own, and `untuned` its sources with `tune: false`.

    `tuning`, `imported` and `aliases` are what `defaults` was merged from.
    """
    with read_database(defaults, RESULTS) as connection, threadpool_limits(1):
        contents = ReportedResults(connection, devices)
        studies = Studies(contents)
        local = [key for key in contents.best if contents.is_local(key)]
        foreign = [key for key in contents.best if not contents.is_local(key)]
        script = (files(__package__) / "templates/report.js").read_text("utf-8")
        sources, notes = statuses_of(contents, corpora, untuned), read_notes(connection)
        origins = origins_of(contents, tuning or (), imported or (), aliases or Aliases())
        kernel_times = programs_of(contents, studies.ruled_out)
        programs = programs_pictured(defaults.parent, recordings, kernel_times)
        text = _PAGE.render(
            tunesmith=__version__,
            devices=contents.devices,
            origins=origins,
            boards=[board_of(contents, keys, studies.ruled_out) for keys in (local, foreign)],
            trials=dict(connection.execute("SELECT device, count(*) FROM trials GROUP BY 1")),
            choices=dict(connection.execute("SELECT device, count(*) FROM choices GROUP BY 1")),
            studied=studies.keys,
            data=studies.data(),
            failures=failures_of(contents),
            meanings=MEANINGS,
            sources=sources,
            programs=programs,
            verdicts=VERDICTS,
            replacements=replacements_of(contents, studies.ruled_out),
            savings=savings_of(contents),
            checks=checks_of(contents),
            notes=notes,
            next_steps=next_steps_of(contents, sources, notes, origins, programs),
            script=script,
            script_digest=_digest(script),
        )
    # JSON in a foreign file can spell half a surrogate pair, which UTF-8 cannot.
    replace_text(target, text.encode(errors="replace").decode())
    logger.info("reported on %d cases and %d devices", len(contents.best), len(contents.devices))


def _digest(script: str) -> str:
    """The page's content security policy lets only this script run."""
    return base64.b64encode(hashlib.sha256(script.encode()).digest()).decode()


def _page() -> Template:
    """With its parts compiled, which the step server does while Snakemake plans."""
    environment = Environment(
        loader=PackageLoader(__package__),
        autoescape=True,
        undefined=StrictUndefined,
        trim_blocks=True,
        lstrip_blocks=True,
        keep_trailing_newline=True,
    )
    environment.filters |= {"figure": figure, "counted": counted, "duration": duration}
    environment.filters |= {"seconds": seconds, "result_sentences": result_sentences}
    environment.policies["json.dumps_kwargs"] = {"separators": (",", ":"), "allow_nan": False}
    parts = {
        name: environment.get_template(name) for name in environment.list_templates(["j2", "css"])
    }
    return parts["report.html.j2"]


_PAGE = _page()
