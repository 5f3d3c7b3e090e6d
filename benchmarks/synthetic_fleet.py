"""A `defaults.db` for any number of kernels and devices, with shortlists drawn at random."""

import random
from collections.abc import Iterator
from pathlib import Path

from tunesmith.digests import canonical_json
from tunesmith.specs.loading import load_spec
from tunesmith.specs.problem import Problem
from tunesmith.specs.signature import Parameter, Signature, ValueType
from tunesmith.specs.space import Space
from tunesmith.storage.databases import write_database
from tunesmith.storage.results import LEVELS, RESULTS

BUNDLED = Path(__file__).parent.parent / "kernels"
SHORTLIST = 8
CONTENDERS = 500  # configurations that lead on some device, for each kernel


def bundled_gemm() -> Problem:
    def parameter(name: str) -> Parameter:
        scalar = "int" if name in "mnk" else "float"
        described = ValueType(spelling=scalar, scalar=scalar, size=4)
        return Parameter(name=name, kind="value" if scalar == "int" else "global", type=described)

    return Problem(
        id="gemm",
        name="gemm",
        origin="gemm.cl",
        code=(BUNDLED / "gemm.cl").read_text(),
        signatures={"gemm": Signature(parameters=tuple(map(parameter, "mnkabc")))},
        spec=load_spec(BUNDLED / "gemm.tune.yaml"),
    )


def identity(number: int) -> tuple[str, ...]:
    return ("gpu", f"Vendor {number % 5}", f"Architecture {number % 25}", f"Device {number}")


def _configurations(problem: Problem, rng: random.Random) -> Iterator[str]:
    spec = problem.spec
    space = Space(spec.parameters, spec.constraints, spec.sizes[0])
    while True:
        values = tuple(rng.choice(choices) for choices in space.values)
        if values in space:
            yield canonical_json(space.parameters_of(values))


def write_fleet(target: Path, kernels: int, devices: int) -> None:
    """The first kernel is the bundled GEMM. The others have its spec and texts of their own."""
    rng, gemm = random.Random(0), bundled_gemm()
    pool = [each for each, _ in zip(_configurations(gemm, rng), range(1000), strict=False)]
    baseline = canonical_json(gemm.spec.baseline)
    groups = [
        (level, *group, *[""] * (4 - length))
        for level, length in LEVELS.items()
        for group in sorted({identity(number)[:length] for number in range(devices)})
    ]
    with write_database(target, RESULTS) as database:
        for number in range(kernels):
            name = f"gemm_{number}" if number else "gemm"
            code = "".join(f"{line} // {name}\n" for line in gemm.code.splitlines())
            problem = gemm.model_copy(update={"name": name, "code": code if number else gemm.code})
            described = problem.model_dump_json(by_alias=True)
            about = {"version": name, "kernel": name, "problem": described, "local": 1}
            database.table("kernels").insert_all([about])
            contenders = rng.sample(pool, CONTENDERS)
            rows = (
                (name, name, size, *group, rank, parameters, 0, None)
                for size in map(canonical_json, gemm.spec.sizes)
                for group in groups
                for rank, parameters in enumerate(
                    [*rng.sample(contenders, SHORTLIST - 1), baseline], 1
                )
            )
            database.conn.executemany(f"INSERT INTO defaults VALUES ({','.join('?' * 12)})", rows)
