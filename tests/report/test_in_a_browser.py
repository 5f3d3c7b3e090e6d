import os
import shutil
import subprocess

import pytest
from report.runs import HOSTILE, Page, hostile_run

CHROMIUM = shutil.which("chromium")
FLAGS = """--headless --disable-gpu --disable-quic --no-first-run --disable-background-networking
--disable-component-update --disable-sync --enable-logging=stderr --virtual-time-budget=5000"""


@pytest.mark.skipif(not CHROMIUM, reason="needs chromium on PATH")
def test_the_page_draws_itself_without_errors_and_keeps_names_as_text(tmp_path):
    report = hostile_run(tmp_path).path
    command = [CHROMIUM, *FLAGS.split(), f"--user-data-dir={tmp_path / 'profile'}"]
    if os.geteuid() == 0:
        command.append("--no-sandbox")  # it will not start as root otherwise
    done = subprocess.run(
        [*command, "--dump-dom", report.as_uri()], capture_output=True, text=True, timeout=300
    )
    # The page's policy forbids every request, and a refused one is logged like any error.
    messages = [line for line in done.stderr.splitlines() if ":CONSOLE" in line]
    assert [line for line in messages if "document idle" not in line] == []
    (tmp_path / "drawn.html").write_text(done.stdout, "utf-8")
    page = Page(tmp_path / "drawn.html")
    assert sum("bk-Figure" in attrs.get("class", "") for _, attrs in page.tags) == 2
    assert "img" not in {tag for tag, _ in page.tags}
    for section in ("search", "parameters", "transfers", "defaults"):
        assert f"{HOSTILE}a" in page.text(section)
    assert "$$<b>\ufffd</b>$$=3" in page.text("transfers")
