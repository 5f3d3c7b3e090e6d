"""Write `report.html`."""

import base64
import hashlib
from importlib.metadata import distribution
from importlib.resources import files
from pathlib import Path

from jinja2 import Environment, PackageLoader, StrictUndefined
from threadpoolctl import threadpool_limits

from tunesmith import __version__
from tunesmith.logs import logger
from tunesmith.report.contents import Contents
from tunesmith.report.failures import MEANINGS, failures_of
from tunesmith.report.gains import board_of
from tunesmith.report.kernel_statuses import fates_of
from tunesmith.report.studies import Studies
from tunesmith.report.wording import counted, figure
from tunesmith.storage.databases import read_database
from tunesmith.storage.files import replace_text
from tunesmith.storage.results import RESULTS


def write_report(
    defaults: Path,
    corpora: list[Path],
    target: Path,
    devices: tuple[str, ...] = (),
    untuned: tuple[str, ...] = (),
) -> None:
    """`devices` are this workflow's own, and `untuned` its sources with `tune: false`."""
    with read_database(defaults, RESULTS) as connection, threadpool_limits(1):
        contents = Contents(connection, devices)
        studies = Studies(contents)
        local = [key for key in contents.best if contents.is_local(key)]
        imported = [key for key in contents.best if not contents.is_local(key)]
        scripts = _scripts() if studies.keys else []
        page = _templates().get_template("report.html.j2")
        text = page.render(
            tunesmith=__version__,
            devices=contents.devices,
            boards=[board_of(contents, keys, studies.ruled_out) for keys in (local, imported)],
            trials=dict(connection.execute("SELECT device, count(*) FROM trials GROUP BY 1")),
            choices=dict(connection.execute("SELECT device, count(*) FROM choices GROUP BY 1")),
            studied=studies.keys,
            data=studies.data(),
            failures=failures_of(contents),
            meanings=MEANINGS,
            sources=fates_of(contents, corpora, untuned),
            scripts=scripts,
            script_digests=[*map(_digest, scripts)],
        )
    # JSON in a foreign file can spell half a surrogate pair, which UTF-8 cannot.
    replace_text(target, text.encode(errors="replace").decode())
    logger.info("reported on %d cases and %d devices", len(contents.best), len(contents.devices))


def _scripts() -> list[str]:
    """Bokeh's JavaScript is read from its package. Importing that would cost most of a second."""
    bokeh = Path(str(distribution("bokeh").locate_file("bokeh/server/static/js")))
    ours = files(__package__) / "templates" / "report.js"
    paths = (bokeh / "bokeh.min.js", bokeh / "bokeh-api.min.js", ours)
    return [path.read_text("utf-8") for path in paths]


def _digest(script: str) -> str:
    """The page's content security policy lets only these scripts run."""
    return base64.b64encode(hashlib.sha256(script.encode()).digest()).decode()


def _templates() -> Environment:
    environment = Environment(
        loader=PackageLoader(__package__),
        autoescape=True,
        undefined=StrictUndefined,
        trim_blocks=True,
        lstrip_blocks=True,
        keep_trailing_newline=True,
    )
    environment.filters |= {"figure": figure, "counted": counted}
    environment.policies["json.dumps_kwargs"] = {"separators": (",", ":"), "allow_nan": False}
    return environment
