"""Shortlists for groups of devices, most of whose members nobody has measured."""

from collections.abc import Iterator

import numpy as np

from tunesmith.defaults.estimates import Estimates
from tunesmith.storage.results import LEVELS

SHORTLIST = 4

Group = tuple[str, ...]  # the leading fields of an Identity


def group_shortlists(estimates: Estimates) -> Iterator[tuple[Group, list[str]]]:
    groups = {each[:n] for each in estimates.identities for n in range(LEVELS["device"])}
    for group in sorted(groups):
        members = np.array([each[: len(group)] == group for each in estimates.identities])
        eligible = np.flatnonzero(~estimates.failed[members].any(axis=0))
        order = np.argsort(estimates.slowdown[members][:, eligible].mean(axis=0), kind="stable")
        yield group, [estimates.configurations[i] for i in eligible[order[:SHORTLIST]]]
