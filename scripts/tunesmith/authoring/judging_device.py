"""Which device judges a proposer's candidates. Every start of the workflow imports this."""

from collections.abc import Mapping

from tunesmith.documents import suggestion
from tunesmith.errors import TunesmithError
from tunesmith.settings.proposer import ProposerSettings
from tunesmith.tuning.assignments import Assignment


def judging_device(
    proposer: ProposerSettings | None, assignments: Mapping[str, Assignment]
) -> str | None:
    """Its label: the one that is named, or a GPU that is here, or any device that is."""
    if not proposer:
        return None
    if proposer.device and proposer.device not in assignments:
        remedy = suggestion(proposer.device, [*assignments])
        raise TunesmithError(f"config: proposer.device: there is no `{proposer.device}`; {remedy}")

    def preference(label: str) -> tuple[bool, bool]:
        found = assignments[label].found
        return not found, all(slot.device.type == "cpu" for slot in found)

    return proposer.device or min(assignments, key=preference, default=None)
