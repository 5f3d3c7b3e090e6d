"""The README's three ways in, followed word for word, and the manual's links."""

import re
import shutil

import pytest
from projects import ROOT
from workflow.test_tutorial import shell_of_a_reader

README = (ROOT / "README.md").read_text()


def listings(heading):
    section = README.partition(f"\n## {heading}")[2].partition("\n## ")[0]
    return re.findall(r"^```(\w+)\n(.*?)^```", section, re.M | re.S)


@pytest.mark.slow
def test_a_program_is_recorded_tuned_and_run(tmp_path):
    (tmp_path / "examples/program").mkdir(parents=True)
    shutil.copy(ROOT / "examples/program/multiply.py", tmp_path / "examples/program")
    [(_, commands)] = listings("Speed up a program")
    printed = shell_of_a_reader(tmp_path)(commands, tmp_path)
    plain, tuned = re.findall(r"checksum (\w+)", printed)
    assert plain == tuned
    assert "speed-up" in printed


def test_a_kernel_is_tuned_by_its_spec(tmp_path):
    *files, (_, commands) = listings("Tune a kernel")
    for _, text in files:
        (tmp_path / text.split()[1]).write_text(text)
    printed = shell_of_a_reader(tmp_path)(commands, tmp_path)
    assert "-DWORK=" in printed and "Problems" not in printed


def test_a_kernel_is_tuned_from_python(tmp_path):
    [(_, script)] = listings("Tune from Python")
    (tmp_path / "script.py").write_text(script)
    printed = shell_of_a_reader(tmp_path)("python script.py", tmp_path)
    assert re.fullmatch(r"\{'G': (16|64|256)\}\n", printed)


@pytest.mark.parametrize(
    "page", [*ROOT.glob("*.md"), *ROOT.glob("docs/*.md")], ids=lambda p: p.name
)
def test_every_link_of_the_manual_leads_somewhere(page):
    text = re.sub(r"^```.*?^```|`[^`\n]*`", "", page.read_text(), flags=re.M | re.S)
    for path, fragment in re.findall(r"\]\((?!https?:)([^)#]*)#?([^)]*)\)", text):
        target = page.parent / path if path else page
        assert target.exists(), path
        if fragment:
            headings = re.findall(r"^#+ (.*)", target.read_text().lower(), re.M)
            assert fragment in [re.sub(r"[^\w -]", "", h).replace(" ", "-") for h in headings], path
