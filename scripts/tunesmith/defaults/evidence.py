"""Which sizes each configuration of a kernel serves, by all devices' checks and failures."""

import json
from collections import defaultdict
from collections.abc import Iterable, Iterator, Mapping, Sequence
from functools import cached_property
from typing import Any, NamedTuple

from tunesmith.defaults.kernels import KernelVersion
from tunesmith.devices.identity import Identity
from tunesmith.expressions import ExpressionError
from tunesmith.outcomes import FAULTS
from tunesmith.storage.results import NO_SIZE
from tunesmith.tuning.verification.check_history import METHOD, rests_on_guesses
from tunesmith.tuning.verification.rules import admits, all_of, only_at, parsed

Row = dict[str, Any]

# The status of a baseline that left a size untuned. That bars nothing on other devices.
REFUSED = "refused"


class Fault(NamedTuple):
    """A failure of one configuration at one size, whether in a trial or in a check."""

    identity: Identity
    size: str
    parameters: str
    status: str


class KernelEvidence:
    """`rows` are those of `evidence`. `passes` tells where each configuration passed a trial."""

    def __init__(
        self,
        kernel: KernelVersion,
        rows: Sequence[tuple[Identity, Row]],
        faults: Iterable[Fault],
        passes: Mapping[str, set[tuple[Identity, str]]],
    ) -> None:
        self._kernel, self._passes = kernel, passes
        self.checking_devices = {identity for identity, _ in rows}
        self._checked = {kernel.baseline, *(row["parameters"] for _, row in rows)}
        # Each driver rounds in its own way, so for the same bits a device speaks only for itself.
        self._is_by_device = bool(kernel.parsed and kernel.parsed.spec.is_bit_for_bit)
        self._claims: dict[str, list[tuple[Identity, str | None]]] = {}
        for identity, row in rows:
            if self._still_holds(row):
                self._claims.setdefault(row["parameters"], []).append((identity, row["serves"]))
        self._serves = {key: all_of(s for _, s in each) for key, each in self._claims.items()}
        barred = {each for each, serves in self._serves.items() if serves == NO_SIZE}
        self.barred = set() if self._is_by_device else barred
        # A failure that the evidence allows for says no more against the configuration.
        self.unexplained = [each for each in faults if not self._explains(each)]

    def is_checked(self, parameters: str) -> bool:
        return parameters in self._checked

    def serves(self, parameters: str, size: str, identity: Identity | None = None) -> str | None:
        """For an entry that is tuned at `size`, of one device or else of a group."""
        problem, baseline = self._kernel.parsed, self._kernel.baseline
        if not problem or not baseline:
            return None  # a foreign file's results: there is no kernel to check
        # Without a reference, a configuration is only known to be as right as the baseline.
        relied_on = {parameters} if problem.spec.reference else {parameters, baseline}
        known = all_of(self._claimed(each, identity) for each in relied_on)
        is_vouched = parameters == baseline or self._is_vouched(parameters, identity)
        if self._is_by_device and not is_vouched:
            return NO_SIZE  # even at its own size, other data may give other bits
        is_doubted = any(self._is_doubted(each, identity) for each in relied_on)
        if _is_expression(known, problem.spec.size_names):
            if is_vouched and not is_doubted:
                return known
            if not admits(known, json.loads(size)):
                return NO_SIZE
        return only_at([json.loads(size)]) or None

    def _claimed(self, parameters: str, identity: Identity | None) -> str | None:
        if not (self._is_by_device and identity):
            return self._serves.get(parameters)
        return all_of(s for each, s in self._claims.get(parameters, ()) if each == identity)

    def _is_vouched(self, parameters: str, identity: Identity | None) -> bool:
        vouching = {each for each, _ in self._claims.get(parameters, ())}
        if not (self._is_by_device and vouching):
            return bool(vouching)
        if identity:
            return identity in vouching
        return {e.architecture for e in vouching} >= {e.architecture for e in self.checking_devices}

    def _is_doubted(self, parameters: str, identity: Identity | None) -> bool:
        """A fault at a size where the same configuration passed elsewhere is that device's own."""
        for fault in self._faults.get(parameters, ()):
            passed = {i for i, size in self._passes.get(parameters, ()) if size == fault.size}
            passed.discard(fault.identity)
            if fault.identity == identity or not (identity in passed if identity else passed):
                return True
        return False

    @cached_property
    def _faults(self) -> dict[str, list[Fault]]:
        faults = defaultdict(list)
        for fault in self.unexplained:
            if fault.status in (*FAULTS, REFUSED):
                faults[fault.parameters].append(fault)
        return faults

    def _still_holds(self, row: Row) -> bool:
        """Nothing was checked at the sizes that a constraint of that time ruled out."""
        spec = self._kernel.parsed.spec if self._kernel.parsed else None
        if not spec or not _is_expression(row["serves"], spec.size_names):
            return False
        is_current = (row.get("method") or 0) >= METHOD or row[
            "parameters"
        ] == self._kernel.baseline
        if not is_current and row["serves"] != NO_SIZE:
            return False  # earlier checks missed faults
        return {*json.loads(row["constraints"] or "[]")} <= {*map(str, spec.constraints)}

    def _explains(self, fault: Fault) -> bool:
        serves = self._claimed(fault.parameters, fault.identity)
        return serves not in (None, NO_SIZE) and not admits(serves, json.loads(fault.size))


def _is_expression(serves: str | None, size_names: Sequence[str]) -> bool:
    """Many devices' lists of sizes may together be too long for one."""
    try:
        return not serves or parsed(serves).names <= {*size_names}
    except ExpressionError:
        return False


def wrong_baselines(
    kernels: Mapping[str, KernelVersion], skipped: Iterable[Row], checks: Iterable[Row]
) -> Iterator[Row]:
    """The tuned sizes, past or present, at which a device found a kernel's baseline at fault."""
    stated = ({**row, "status": row["verdict"], "detail": row["reason"]} for row in skipped)
    for row in (*stated, *(row for row in checks if row["method"] == "trial")):
        kernel = kernels.get(row["version"])
        if not (kernel and kernel.parsed and row["size"] and row["status"] in FAULTS):
            continue
        row = {"parameters": kernel.baseline, **row}
        is_baseline = row["parameters"] == kernel.baseline and not rests_on_guesses(kernel.parsed)
        if is_baseline and kernel.allowed(row["size"], [row["parameters"]]):
            yield row
