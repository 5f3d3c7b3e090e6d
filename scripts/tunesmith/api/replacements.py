"""What `try_replacement` and `brief` do with a request."""

from pathlib import Path

from tunesmith.api import PathLike
from tunesmith.api.calls import device_for
from tunesmith.api.session import wait_for
from tunesmith.authoring.history import keep_verdict
from tunesmith.authoring.trying import judge, rejection
from tunesmith.authoring.verdicts import Verdict
from tunesmith.cores import usable_cores
from tunesmith.devices.identity import Device
from tunesmith.devices.slots import Slot
from tunesmith.errors import InputError
from tunesmith.opencl import discovery
from tunesmith.opencl.claims import claim
from tunesmith.replacements.files import Submission, read_submission
from tunesmith.settings.config import CONFIG_FILE, Config, load_config
from tunesmith.settings.sources import Source
from tunesmith.specs.problem import Problem
from tunesmith.tuning.processes.device_workers import workers_for
from tunesmith.tuning.processes.driver_server import open_ahead
from tunesmith.workers.fork_server import ForkServer
from tunesmith.workers.worker import Worker

__all__ = ["Verdict", "brief", "try_replacement"]

_RECORDINGS, _JOURNALS = Path("recordings"), Path("results/journal")
_MOST_COMPILERS = 3  # a GPU's driver opens its contexts in turn


def try_replacement(
    server: ForkServer, file: PathLike, source: PathLike | None, device: object
) -> Verdict:
    path, config = Path(file), _config(source)
    if not path.is_file():
        raise InputError(path, "there is no such file")
    try:
        submission = read_submission(path)
    except InputError as error:
        return rejection(error)
    parser = Worker(server, object)  # it parses while the device is opened
    parser.send(_find_problems, submission, config)
    try:
        chosen, journal = _device_and_journal(device, config)
        slots = [each.confined() for each in discovery.slots_of(chosen)]
        cores = min(usable_cores(), _MOST_COMPILERS)
        open_ahead(server, slots[0], cores)
        problems = parser.receive()
        with claim(slots) as slot:

            async def judged() -> Verdict:
                async with workers_for(server, slot, cores) as workers:
                    return await judge(submission, problems, workers)

            verdict = wait_for(judged())
    except InputError as error:
        if Path(error.file) not in (submission.path, submission.spec_path):
            raise
        verdict = rejection(error, submission.kernels[0])
    finally:
        parser.release()
    keep_verdict(journal, verdict)
    return verdict


def _device_and_journal(wanted: object, config: Config) -> tuple[Device, Path]:
    """The config's devices come first, and go by its labels."""
    entries = (config.devices or {}).items()
    matches = {label: discovery.device_matching(entry.match) for label, entry in entries}
    listed = {label: each for label, each in matches.items() if each}
    if listed and wanted is None:
        device = min(listed.values(), key=lambda each: each.type != "gpu")
    else:
        device = listed.get(str(wanted)) or device_for(wanted, None)
    labels = (label for label, each in listed.items() if each.key == device.key)
    return device, _JOURNALS / next(labels, discovery.label_of(device))


def _find_problems(_: object, submission: Submission, config: Config) -> list[Problem]:
    from tunesmith.authoring.problems import find_problems

    return find_problems(submission, config.sources, config.tune)


def _config(source: PathLike | None) -> Config:
    """Without a config, the recordings here, or else the specs."""
    if source is None and CONFIG_FILE.is_file():
        return load_config({})
    path = Path(source or (_RECORDINGS if _RECORDINGS.is_dir() else "."))
    if not path.exists():
        raise InputError(path, "there is no such file or folder")
    return Config(sources={"here": Source(path=path)})


def brief(server: ForkServer, kernel: str, source: PathLike | None, device: object) -> str:
    from tunesmith.authoring.briefs import briefing_for

    parser, config = Worker(server, object), _config(source)
    parser.send(_find_originals, kernel, config)
    try:
        chosen, journal = _device_and_journal(device, config)
        problems = parser.receive()
    finally:
        parser.release()

    async def written(slot: Slot) -> str:
        async with workers_for(server, slot, 1) as workers:
            return str(await briefing_for(problems, workers, journal))

    with claim(discovery.slots_of(chosen)) as slot:
        return wait_for(written(slot))


def _find_originals(_: object, kernel: str, config: Config) -> list[Problem]:
    from tunesmith.authoring.originals import extract_forms, fresh_answers
    from tunesmith.authoring.problems import problem_of

    with fresh_answers() as answers:
        records = extract_forms([kernel], config.sources, answers)
        return [problem_of(each, config.tune) for each in records]
