"""Decide which launches a configuration serves where inputs exist only at the tuned sizes.

It is compared with the baseline on other data and, if it is a form, on smaller and ragged grids.
It then serves the widest of these that no comparison contradicts: every size, the sizes with the
tuned one's remainders, or the tuned sizes alone.
"""

import json
from collections.abc import Iterator, Sequence
from dataclasses import replace

from tunesmith import rewrites
from tunesmith.digests import canonical_json
from tunesmith.opencl.drivers import compiles_at_launch
from tunesmith.specs.recorded import GLOBAL_SIZES, GROUP_SIZES
from tunesmith.specs.rewriting import Reach, reach_of
from tunesmith.storage.journal import Evidence
from tunesmith.tuning.building.programs import Parameters
from tunesmith.tuning.cases import Case
from tunesmith.tuning.running.other_data import OtherData
from tunesmith.tuning.verification.dataflow import Dataflow
from tunesmith.tuning.verification.forms import is_a_form
from tunesmith.tuning.verification.given_checks import ChecksOnGivenInputs
from tunesmith.tuning.verification.launching import bytes_at, is_launchable, launch_conditions
from tunesmith.tuning.verification.rounding import RESCALED, unsteady_in_words
from tunesmith.tuning.verification.rules import Size, admits, only_at
from tunesmith.tuning.verification.scrutiny import Scrutiny
from tunesmith.tuning.verification.smaller_sizes import SmallerSizes
from tunesmith.tuning.verification.thin_grids import ThinGrids, has_a_slow_baseline

_PERIOD = 64  # of remainders: a multiple of any vector's width, and of a loop's step
_LONG_LOOP = 128  # a compiler has no other code for longer ones
_REMAINDERS, _ALL_REMAINDERS, _FEW_REMAINDERS = 4, 16, 2
_MOST_DRAWS, _BYTES_FOR_DRAWS = 12, 1 << 26
_FEWEST_PASSES_WITHOUT_PROOF = 3
_REMEDY = "give it a `tolerance` to win the speed back"


class Coverage:
    def __init__(
        self, case: Case, parameters: Parameters, scrutiny: Scrutiny, given: ChecksOnGivenInputs
    ) -> None:
        self._case, self._parameters, self._given = case, parameters, given
        self._problem, self._checks = case.problem, case.history.checks
        self._key, self._limits = canonical_json(parameters), case.journal.device.limits
        self._scrutiny, self._unsteady = scrutiny, scrutiny.unsteady
        self._promises = rewrites.promises_of(parameters)
        self._flow = scrutiny.flow or Dataflow()
        self._built_in = self._built_in_names()
        self._is_sparing = has_a_slow_baseline(case) and not self._unsteady
        conditions = launch_conditions(self._problem, self._limits)
        pair = [parameters, case.baseline]
        self._sizes = SmallerSizes(
            self._problem, pair, conditions, case.size, self._flow, self._built_in
        )

    async def evidence(self, blank: Evidence) -> Evidence:
        if self._unsteady:
            cause = unsteady_in_words(self._unsteady)
            reason = f"{cause}, so only launches that comparisons cover are changed; {_REMEDY}"
            blank = replace(blank, reason=reason)
        if self._parameters == self._case.baseline:
            return blank
        is_form = is_a_form(self._problem, self._parameters)
        if not (is_form or self._problem.spec.is_bit_for_bit):
            return replace(blank, pinned=tuple(self._case.size))
        if self._scrutiny.obstacle or (self._unsteady and not self._scrutiny.reaching):
            return replace(blank, barred=True)
        tuned = await self._tuned_sizes_that_pass()
        if not tuned:
            return replace(blank, barred=True, reason="")
        if not is_form:
            return replace(blank, pinned=tuple(self._case.size), rule=only_at(tuned))
        conditions = await self._beyond_the_tuned_sizes() if self._case.size in tuned else None
        if conditions is None:
            reason = blank.reason or self._why_no_other_sizes()
            return replace(blank, rule=self._exactly(tuned), reason=reason)
        if self._problem.spec.recorded or reach_of(self._parameters) != Reach.ANY_LAUNCH:
            thin = ThinGrids(self._case, self._parameters, self._sizes, self._given)
            conditions += await thin.lower_bounds()
        rule = " and ".join(conditions)
        others = [size for size in tuned if not admits(rule, size)]
        return replace(blank, rule=f"({rule}) or {self._exactly(others)}" if others else rule)

    async def _tuned_sizes_that_pass(self) -> list[Size]:
        """On other data. Only rounding can make that a matter of the size."""
        sizes = [self._case.size]
        if self._unsteady or self._built_in or not is_a_form(self._problem, self._parameters):
            sizes += [size for size in self._problem.spec.sizes if self._is_another_case(size)]
        checks = [await self._given.on_other_data(self._parameters, s, self._data()) for s in sizes]
        if not self._unsteady and any(each.status not in ("ok", None) for each in checks):
            return []
        failing = self._failures()
        pairs = zip(sizes, checks, strict=True)
        needs_data = self._unsteady or not self._promises.is_proven
        return [s for s, c in pairs if s not in failing and (c.status or not needs_data)]

    def _is_another_case(self, size: Size) -> bool:
        is_possible = is_launchable(self._problem, self._parameters, size, self._limits)
        return is_possible and size != self._case.size

    def _data(self) -> list[OtherData]:
        """A work-group's remainder may be a single item, whose rounding shows only now and then."""
        if not self._problem.spec.is_bit_for_bit:
            return [*map(OtherData, RESCALED[: 1 if self._promises.keeps_bits else None])]
        nbytes = bytes_at(self._problem, self._parameters, self._case.size)
        seeds = range(1, 1 + min(_MOST_DRAWS, _BYTES_FOR_DRAWS // max(nbytes, 1)))
        again = [OtherData(kind, seed) for seed in seeds for kind in self._scrutiny.reaching]
        kinds = RESCALED[: 2 if self._is_sparing else None]
        return [*map(OtherData, kinds), *again]

    async def _beyond_the_tuned_sizes(self) -> list[str] | None:
        """The conditions under which it serves other sizes; None if it serves none."""
        tuned = self._case.size
        if self._unsteady and not tuned.get(GROUP_SIZES[0]):
            return None  # the original's own bits follow the work-group that the driver chooses
        count = _ALL_REMAINDERS if self._unsteady else _REMAINDERS
        if compiles_at_launch(self._case.journal.device) and not tuned.get(GROUP_SIZES[0], 0):
            count = _FEW_REMAINDERS  # each grid may cost a build
        if not (self._sizes.axes or self._sizes.scalars):
            return self._unless_contradicted([*self._beyond(passes=[])])
        passes = await self._passes(self._sizes.ragged(count, self._is_sparing))
        fewest = 1 if self._promises.is_proven else _FEWEST_PASSES_WITHOUT_PROOF
        if (
            len(passes) >= fewest
            and (found := self._unless_contradicted([*self._beyond(passes)])) is not None
        ):
            return found
        if not (self._unsteady and self._failures()):
            return None
        period = max([_PERIOD, *self._sizes.tiles.values()])
        passes = await self._passes(self._sizes.congruent(period))
        varied = sorted({name for size in passes for name in size if size[name] != tuned[name]})
        remainders = [f"{name} % {period} == {tuned[name] % period}" for name in varied]
        return self._unless_contradicted([*remainders, *self._beyond(passes)]) if passes else None

    async def _passes(self, sizes: Sequence[Size]) -> list[Size]:
        on_data = self._checks.known(self._key, self._case.size_key, "data")
        kinds = self._scrutiny.reaching or (["random"] if on_data and on_data.status else [])
        data = [OtherData(kind) for kind in kinds]
        checks = await self._given.at_smaller_sizes(self._parameters, sizes, data or [None])
        return [json.loads(each.size) for each in checks if each.status == "ok"]

    def _beyond(self, passes: Sequence[Size]) -> Iterator[str]:
        """Where rounding differs, what the comparisons did not vary stays as it was."""
        tuned = self._case.size
        for name in self._deciding_names() if self._unsteady else ():
            if all(size[name] == tuned[name] for size in passes):
                yield f"{name} == {tuned[name]}"
            elif name in self._flow.bounds and tuned[name] < _LONG_LOOP:
                yield f"{name} <= {tuned[name]}"

    def _unless_contradicted(self, conditions: list[str]) -> list[str] | None:
        rule = " and ".join(conditions)
        return None if any(admits(rule, size) for size in self._failures()) else conditions

    def _deciding_names(self) -> list[str]:
        """All that can decide which code a work-item runs through."""
        names = {*GLOBAL_SIZES, *GROUP_SIZES, *self._flow.bounds, *self._flow.guards}
        return [name for name in self._case.size if name in names]

    def _exactly(self, sizes: Sequence[Size]) -> str:
        names = self._deciding_names() if self._problem.spec.recorded else self._case.size
        rule = only_at({name: size[name] for name in names} for size in sizes)
        return only_at(sizes) if any(admits(rule, size) for size in self._failures()) else rule

    def _failures(self) -> list[Size]:
        return [json.loads(each.size) for each in self._checks.failures(self._key)]

    def _why_no_other_sizes(self) -> str:
        if not (failures := self._checks.failures(self._key)):
            return ""
        size = " ".join(f"{name}={value}" for name, value in json.loads(failures[0].size).items())
        remedy = _REMEDY if self._problem.spec.is_bit_for_bit else "tune other sizes too"
        return f"a form is kept from other sizes: at {size}, {failures[0].detail}; {remedy}"

    def _built_in_names(self) -> set[str]:
        """The lookup tests these itself, at each launch."""
        assumed = rewrites.assumptions(self._problem, self._parameters, self._case.size)
        arguments = self._problem.signatures[self._problem.spec.entry_points[0]].parameters
        return {*assumed.sizes, *(arguments[position].name for position in assumed.scalars)}
