"""What the journal knows about each configuration of one kernel, at all sizes."""

import json
from collections import defaultdict
from collections.abc import Iterable, Iterator
from dataclasses import replace
from functools import cached_property

from tunesmith.digests import digest
from tunesmith.outcomes import FAULTS
from tunesmith.specs.problem import Problem
from tunesmith.specs.rewriting import Reach, reach_of
from tunesmith.storage.journal import Check, Evidence, Method, Record, Refusal, Trial
from tunesmith.storage.results import NO_SIZE
from tunesmith.tuning.verification import findings
from tunesmith.tuning.verification.rules import Size, admits, all_of, only_at

METHOD = 2  # raise it whenever a change to the checks can change what they come to
NO_SIMULATOR = "Oclgrind is not installed"
_COMPARISONS = ("trial", "device", "corner")


class CheckHistory:
    """Configurations and sizes go by their canonical JSON."""

    def __init__(self, problem: Problem) -> None:
        self.problem = problem
        self.evidence: dict[str, Evidence] = {}
        self.troublesome: dict[str, None] = {}  # the tuned sizes at which any has failed
        self._checks: defaultdict[str, dict[tuple[str, Method], Check]] = defaultdict(dict)

    @cached_property
    def basis(self) -> str:
        spec = self.problem.spec
        return digest([METHOD, sorted(map(str, spec.constraints)), spec.baseline])

    def add(self, record: Record) -> None:
        match record:
            case Check():
                self._checks[record.parameters][record.size, record.method] = record
            case Evidence() if record.basis == self.basis:
                self.evidence[record.parameters] = record
            case Trial() if record.status in FAULTS:
                self.troublesome[record.size] = None
                self.add(
                    Check(record.size, record.parameters, "trial", record.status, record.detail)
                )
            case Trial(status="ok") if not self.known(record.parameters, record.size, "trial"):
                self.add(Check(record.size, record.parameters, "trial", "ok"))
            case Refusal() if not rests_on_guesses(self.problem):
                for status in {*FAULTS} & {record.verdict}:
                    self.add(Check(record.size, record.baseline, "trial", status, record.reason))

    def recall(self, earlier: Iterable[Record]) -> None:
        """Where an earlier text, spec or driver failed is worth a check, and proves nothing."""
        for record in earlier:
            if isinstance(record, Trial | Refusal) and _is_a_fault(record):
                self.troublesome[record.size] = None

    def known(self, parameters: str, size: str, method: Method) -> Check | None:
        return self._checks[parameters].get((size, method))

    def configurations(self) -> list[str]:
        """Those of which more is known than that their trials passed."""
        return [
            parameters
            for parameters, checks in self._checks.items()
            if any((each.method, each.status) != ("trial", "ok") for each in checks.values())
        ]

    def checks(self, parameters: str) -> list[Check]:
        """Those at sizes that the constraints allow today. Findings are turned into a status."""
        return [
            self._judged(each) for each in self._checks[parameters].values() if self._counts(each)
        ]

    def failures(self, parameters: str) -> list[Check]:
        return [each for each in self.checks(parameters) if each.status not in ("ok", None)]

    def passes(self, parameters: str) -> list[Size]:
        """The sizes at which its output was right on the device, the tuned ones first."""
        checks = sorted(self.checks(parameters), key=lambda each: each.method != "trial")
        failed = {each.size for each in checks if each.status not in ("ok", None)}
        compared = (c for c in checks if c.status == "ok" and c.method in _COMPARISONS)
        return [
            json.loads(size)
            for size in dict.fromkeys(c.size for c in compared)
            if size not in failed
        ]

    def new_findings(self, check: Check) -> list[str]:
        if check.parameters == check.baseline:
            # A stray write is as wrong here as it would be on the device, which is spared it.
            is_wrong = not (rests_on_guesses(self.problem) or self.problem.spec.recorded)
            writes = (f for f in check.findings if findings.kind_of(f) == findings.STRAY_WRITE)
            return [*writes] if is_wrong else []
        known = self.own_findings(check.baseline)
        same_text = reach_of(json.loads(check.parameters)) == Reach.ANY_LAUNCH
        return findings.new_findings(check.findings, known, same_text)

    def simulation(self, parameters: str) -> tuple[bool, str]:
        """Whether it was simulated, and what was amiss if anything was."""
        checks = [*self._checks[parameters].values()]
        simulated = [each for each in checks if each.method in ("simulator", "sample")]
        if ran := [each for each in simulated if each.status]:
            return True, min(ran, key=lambda each: (each.method == "sample", each.detail)).detail
        causes = (each.detail for each in simulated if each.detail != NO_SIMULATOR)
        why = next(causes, NO_SIMULATOR if simulated else "no size is small enough")
        paged = any(each.method == "page" and each.status for each in checks)
        guard = "an unmapped page after each buffer" if paged else "guard zones"
        return False, f"{why}; it was checked with {guard} instead"

    def own_findings(self, baseline: str) -> dict[str, Size]:
        """Each with a size that shows it. Sizes that the baseline does not serve do not count."""
        found: dict[str, Size] = {}
        for check in self._checks[baseline].values():
            size = json.loads(check.size) if check.findings else {}
            if check.findings and check.baseline == baseline and not self.rules_out(baseline, size):
                found = dict.fromkeys(check.findings, size) | found
        return found

    def serves(self, parameters: str) -> str | None:
        """An expression over the sizes, or None for all. There must be evidence."""
        evidence = self.evidence[parameters]
        if evidence.barred:
            return NO_SIZE
        return all_of([evidence.rule, *self._pinned(evidence)])

    def bar(self, parameters: str) -> Check | None:
        """The finding for which it is barred, if it is."""
        if parameters not in self.evidence or not self.evidence[parameters].barred:
            return None
        found = (
            each for each in self.failures(parameters) if each.findings or each.method == "data"
        )
        return min(found, key=lambda each: findings.is_stray(each.detail), default=None)

    def rules_out(self, parameters: str, size: Size) -> bool:
        evidence = self.evidence.get(parameters)
        return bool(evidence and (evidence.barred or not admits(evidence.rule, size)))

    def is_settled(self, parameters: str) -> bool:
        """Whether there is evidence, and no failure has contradicted it since."""
        if parameters not in self.evidence:
            return False
        failures = self.failures(parameters)
        serves = self.serves(parameters) if failures else None
        return not any(admits(serves, json.loads(each.size)) for each in failures)

    def _pinned(self, evidence: Evidence) -> Iterator[str]:
        if evidence.pinned:
            passes = self.passes(evidence.parameters)
            yield only_at({name: size[name] for name in evidence.pinned} for size in passes)

    def _counts(self, check: Check) -> bool:
        spec, size = self.problem.spec, json.loads(check.size)
        if size.keys() != {*spec.size_names}:
            return False
        values = size | json.loads(check.parameters)
        return all(each.holds(values) for each in spec.constraints_on(None))

    def _judged(self, check: Check) -> Check:
        new = sorted(self.new_findings(check), key=findings.is_stray) if check.findings else ()
        if not new:
            return check
        return replace(check, status=findings.status_of(new[0]), detail=new[0], findings=tuple(new))


def _is_a_fault(record: Trial | Refusal) -> bool:
    return (record.status if isinstance(record, Trial) else record.verdict) in FAULTS


def rests_on_guesses(problem: Problem) -> bool:
    """Then a baseline that fails may only show that a guess is wrong."""
    return problem.inferred or bool(problem.guessed)
