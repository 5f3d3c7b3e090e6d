"""Run the extraction and corpus steps on a few files, in this process."""

import logging
import re
import sqlite3
from contextlib import closing
from pathlib import Path
from tempfile import mkdtemp

import tunesmith.extract.parsing.analysis  # noqa: F401  loaded once here, and not again by each worker
from tunesmith.corpus.building import build_corpus
from tunesmith.extract.step import extract_kernels
from tunesmith.logs import logger
from tunesmith.settings.sources import Source
from tunesmith.storage.corpus import read_kernels
from tunesmith.syntax.compiler import Compiler


def kernel(name, body="a[0] = 1;", parameters="global int* a"):
    return f"kernel void {name}({parameters}) {{\n    {body}\n}}\n"


def write(folder, files):
    for name, content in files.items():
        path = folder / name
        path.parent.mkdir(parents=True, exist_ok=True)
        path.write_bytes(content if isinstance(content, bytes) else content.encode())


class Corpus:
    def __init__(self, folder, files=None, **settings):
        """Writes `files` under `folder`/src, which is the source unless the settings name one."""
        write(folder / "src", files or {})
        if "command" not in settings:
            settings["path"] = folder / "src" / settings.get("path", "")
        source = Source.model_validate(settings)
        extracted = folder / "results/extracted/mine.jsonl"
        extracted.parent.mkdir(parents=True, exist_ok=True)
        self.path = folder / "results/corpus/mine.db"
        self.log = []
        handler = logging.Handler()
        handler.emit = lambda record: self.log.append(record.getMessage())
        logger.setLevel(logging.INFO)
        logger.addHandler(handler)
        try:
            extract_kernels("mine", source, extracted, threads=2)
            build_corpus(extracted, self.path, source.labels)
        finally:
            logger.removeHandler(handler)
        self.all = list(read_kernels(self.path))
        self.kernels = {each.name: each for each in self.all}
        self.rejected = {
            row["name"] or row["origin"]: row
            for row in self.query("SELECT * FROM kernels WHERE status != 'ok'")
        }
        self._compiler = Compiler(Path(mkdtemp(dir=folder)))

    @property
    def parsed(self):
        return int(re.search(r"parsed (\d+)", "\n".join(self.log))[1])

    def query(self, sql):
        with closing(sqlite3.connect(self.path)) as database:
            database.row_factory = sqlite3.Row
            return [dict(row) for row in database.execute(sql)]

    def errors(self, name, **macros):
        """What the compiler says of a kernel's code alone."""
        prelude = "".join(f"#define {key} {value}\n" for key, value in macros.items())
        text = (prelude + self.kernels[name].code).encode().decode("latin-1")
        return [error.message for error in self._compiler.parse(text).errors]
