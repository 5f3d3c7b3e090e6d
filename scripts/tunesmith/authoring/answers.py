"""Ask a proposer, and find the candidate in what it prints."""

import os
import re
import signal
import subprocess
from contextlib import suppress
from pathlib import Path
from tempfile import TemporaryFile

from tunesmith.errors import InputError, TunesmithError
from tunesmith.extract.messy_text.prose import recover
from tunesmith.replacements.files import Submission, read_submission
from tunesmith.settings.proposer import ProposerSettings
from tunesmith.specs.loading import SPEC_SUFFIXES
from tunesmith.storage.files import replace_text
from tunesmith.syntax.includes import Document
from tunesmith.syntax.lexing import KERNEL_HEAD, decode, mask, normalise

_MOST_BYTES = 1 << 20
_SPEC_BLOCK = re.compile(
    r"^[ \t]*```[ \t]*ya?ml[ \t]*\n(.*?)^[ \t]*```", re.DOTALL | re.MULTILINE | re.I
)
_WAIVERS = {"finite", "tolerance", "simulate"}


def ask(proposer: ProposerSettings, brief: str, kernel: str, round_number: int) -> str:
    variables = {"TUNESMITH_KERNEL": kernel, "TUNESMITH_ROUND": str(round_number)}
    with TemporaryFile() as given, TemporaryFile() as printed:
        given.write(brief.encode())
        given.seek(0)
        process = subprocess.Popen(
            proposer.command,
            shell=True,
            env=os.environ | variables,
            process_group=0,
            stdin=given,
            stdout=printed,
        )
        try:
            status = process.wait(proposer.seconds)
            failure = f"ended with status {status}" if status else ""
        except subprocess.TimeoutExpired:
            failure = f"gave no answer within `proposer.seconds`, {proposer.seconds:g}"
        finally:
            with suppress(ProcessLookupError):
                os.killpg(process.pid, signal.SIGKILL)
            process.wait()
        if failure:
            kept = "the answers so far are kept, and the next run goes on from them"
            raise TunesmithError(f"proposer.command: `{proposer.command}` {failure}; {kept}")
        printed.seek(0)
        return normalise(decode(printed.read(_MOST_BYTES))).replace("\0", "")


def submission_in(answer: str, kernel: str, stem: Path) -> Submission:
    """The last kernel of that name and the last block of YAML, saved as files beside `stem`."""
    code_file, spec_file = (Path(f"{stem}{suffix}") for suffix in (".cl", SPEC_SUFFIXES[0]))
    found = [*recover(stem.name, _SPEC_BLOCK.sub("", answer), 1, None)]
    texts = [each.text for each in found if isinstance(each, Document)]
    named = [
        text for text in texts if kernel in (it["name"] for it in KERNEL_HEAD.finditer(mask(text)))
    ]
    specs = _SPEC_BLOCK.findall(answer)
    if not named and (found or not specs):
        is_cut_off = any(not isinstance(each, Document) for each in found)
        cause = "is cut off before its closing brace" if is_cut_off else f"has no kernel `{kernel}`"
        raise InputError(code_file, f"the answer {cause}")
    if named:
        replace_text(code_file, named[-1].strip() + "\n")
    if specs:
        is_named = named or re.search(r"^kernel:", specs[-1], re.MULTILINE)
        replace_text(spec_file, specs[-1] if is_named else f"kernel: {kernel}\n{specs[-1]}")
    submission = read_submission(code_file if named else spec_file)
    for key in sorted(submission.spec.model_fields_set & _WAIVERS):
        raise InputError(spec_file, f"{key}: only the user may waive a check; remove this")
    if submission.spec.kernel not in (None, kernel):
        raise InputError(spec_file, f"kernel: the brief is for `{kernel}`")
    return submission
