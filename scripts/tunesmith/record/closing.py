"""Once the program has ended: decide what becomes of its draft, and tell the user."""

from collections.abc import Iterator, Sequence
from pathlib import Path

from tunesmith.record.folders import OBSERVATIONS, adopt, recorded_names
from tunesmith.record.observations import read_observation
from tunesmith.record.process_logs import read_process_log
from tunesmith.record.recording import Recording, read_recording
from tunesmith.record.starter_config import add_to_config
from tunesmith.record.summary import profile_summary, summary
from tunesmith.record.time_profile import store_profile


def close_recording(
    draft: Path, folder: Path, earlier: Sequence[Path], status: int, seconds: float
) -> Iterator[str]:
    """`earlier` are the files of the runs that this one is meant to replace."""
    new = read_recording(draft)
    if not (new.kernels or new.unrecorded or new.unchosen):
        logs = map(read_process_log, draft.glob("processes/*.jsonl"))
        if any(each.has_refused_launches for each in logs):
            yield "tunesmith: the driver accepted none of the program's launches"
        else:
            yield "tunesmith: the program launched no OpenCL kernel, so nothing was recorded"
        return
    profile = read_observation(draft / OBSERVATIONS, seconds, status).profile
    store_profile(draft, profile)
    known = recorded_names(folder)
    if not new.kernels and (known or not new.unrecorded):
        yield from ("", summary(new), "", profile_summary(profile), "")
        cause = "No kernel was recorded" if new.unrecorded else "--kernel names none of these"
        yield f"{cause}, so {folder} is as it was."
        return

    objection = _objection_to_replacing(known, new, status) if earlier else ""
    recording, size = adopt(draft, folder, () if objection else earlier)
    yield from ("", summary(recording), "", profile_summary(profile), "")
    if objection:
        yield f"The earlier launches are kept too, since {objection}."
    yield f"{folder} holds {size / 1e6:.1f} MB."
    if not recording.kernels:
        return
    entry = f"{folder.name}: {{path: {folder}}}"
    step = "run `tunesmith --cores all`"
    if not add_to_config(folder, Path("config.yaml")):
        step = f"add `{entry}` under `sources:` in config.yaml"
    if profile.is_worth_tuning:
        yield f"To tune it, {step}."
    else:
        yield "Tuning would gain little on this input, since the time goes elsewhere."


def _objection_to_replacing(known: set[str], new: Recording, status: int) -> str:
    if known and status:
        return "the program failed or was stopped"
    lost = known & {each.name for each in new.unrecorded} - {each.name for each in new.kernels}
    return f"this run did not record {', '.join(sorted(lost))}" if lost else ""
