"""The manual names every command, option, config key and spec key."""

import re
from typing import get_args

import pytest
import typer
from projects import ROOT
from pydantic import BaseModel

from tunesmith.cli import COMMANDS
from tunesmith.cli.application import application
from tunesmith.settings.config import Config
from tunesmith.specs.spec import Spec
from tunesmith.specs.user_files import UserFile

PAGES = sorted(ROOT.glob("docs/*.md"))
# tunesmith fills these in itself.
NOT_WRITTEN_BY_USERS = {"replacements", "recorded", "same_as", "rewriting"}


def code_in(*pages):
    """What the pages set as code: a key such as `size` is also an ordinary word."""
    text = "\n".join(page.read_text() for page in pages)
    return "\n".join("".join(each) for each in re.findall(r"```(.*?)```|`([^`]+)`", text, re.S))


def keys_of(annotation):
    if isinstance(annotation, type) and issubclass(annotation, BaseModel):
        for name, field in () if annotation is UserFile else annotation.model_fields.items():
            if name not in NOT_WRITTEN_BY_USERS:
                yield field.alias or name
                yield from keys_of(field.annotation)
    for argument in get_args(annotation):
        yield from keys_of(argument)


def lacking(words, code):
    return sorted({w for w in words if not re.search(rf"(?<![\w-]){re.escape(w)}(?![\w-])", code)})


@pytest.mark.parametrize("model", [Config, Spec])
def test_every_key_is_documented(model):
    keys = {*keys_of(model)}
    assert len(keys) > 20
    assert lacking(keys, code_in(*PAGES)) == []


def test_every_command_and_option_is_documented_and_has_help():
    named = [f"tunesmith {name}" for name in COMMANDS]
    assert lacking(named, code_in(ROOT / "docs/commands.md")) == []
    for command in typer.main.get_command(application(COMMANDS)).commands.values():
        assert command.help
        assert all(each.help for each in command.params), command.name
        flags = [flag for each in command.params for flag in each.opts if flag.startswith("-")]
        assert lacking(flags, code_in(*PAGES)) == []
