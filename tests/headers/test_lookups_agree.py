"""The lookups of C++, of the library and of the generated module agree, and give only what fits."""

import random
import re
import runpy
import shutil
from collections import Counter
from typing import get_args
from unittest.mock import Mock

import pytest
from cpp_programs import compile_program, run
from headers.fleets import PROGRAMS, Fleet, bundled, problem, without_spec
from headers.lookup_inputs import COARSE, IDENTITIES, TILED, device

from tunesmith.devices.identity import DeviceType
from tunesmith.devices.macros import device_options
from tunesmith.devices.naming import canonical, reported_identity
from tunesmith.expressions import LIMIT
from tunesmith.headers.catalog import read_catalog
from tunesmith.headers.choosing import spell
from tunesmith.headers.lookup import Refusal, lookup
from tunesmith.settings.imports import Aliases

ALIASES = Aliases(vendors={"ACME Inc.": "nvidia corporation"}, devices={"Nickname": "H200"})
EDGES = [0, -1, 2**31 - 1, 2**31, 2**32, 2**61, LIMIT - 1, LIMIT, 1 - LIMIT, 2**63 - 1, -(2**63)]

MODERN = problem(
    "kernel void modern(float EPS) { TYPE x = HALF; G; TUNESMITH_VENDOR_AMD; }",
    {
        "kernel": "modern",
        "parameters": {
            "TYPE": ["float", "unsigned  int", ""],
            "EPS": [0.25, 1e-30, 1],
            "MATH": ["", "-cl-mad-enable"],
            "G": [16, 64],
        },
        "constraints": [
            "TYPE != 'float' or G * n <= device.local_memory",
            "G <= 16 * device.compute_units",
        ],
        "sizes": [{"n": 64}],
        "size_macros": {"HALF": "n / 2"},
        "options": ["-cl-std=CL2.0", "$MATH"],
        "global": ["n"],
        "local": ["G"],
        "offset": ["n % 7 - 1"],
    },
)


def random_expression(rng, depth):
    if depth == 0:
        return rng.choice(["a", "b", "a", "b", "P", str(rng.choice([0, 1, 3, 61, 62, 2**40]))])
    x, y, z = (random_expression(rng, rng.randrange(depth)) for _ in range(3))
    operator = rng.choice("+ - * / % << >> & | ^ == != < <= > >= and or".split())  # noqa: SIM905
    function = rng.choice(["min", "max", "ceil_div", "round_up"])
    forms = [f"({x} {operator} {y})"] * 6 + [f"{function}({x}, {y})"] * 2
    return rng.choice([*forms, f"({x} if {y} else {z})", f"(-{x})"])


def expression_kernel(number, text):
    """Its scalar shows the expression's value, and its lookup is refused where that has none."""
    spec = {
        "kernel": f"e{number}",
        "parameters": {"P": [-7, 0, 5]},
        "sizes": [{"a": 1 - LIMIT, "b": 1 - LIMIT}],
        "global": [1],
        "arguments": {"v": {"value": f"{text} + 0 * P"}},
    }
    return problem(f"kernel void e{number}(long v) {{}}", spec)


def random_condition(size, rng):
    name = rng.choice([*size])
    return rng.choice([None] * 4 + [f"{name} % 16 == 0", f"not (100 / ({name} - 64))", name, "0"])


def add_random_shortlists(fleet, kernel, sizes, configure, rng):
    for group in sorted({each[:length] for each in IDENTITIES for length in range(5)}):
        for size in rng.sample(sizes, rng.randint(0, len(sizes))):
            shortlist = [configure() for _ in range(rng.randint(1, 5))]
            memory = rng.choice([None, 100, 20_000, 40_000])
            serves = None if isinstance(kernel, str) else random_condition(size, rng)
            fleet.shortlist(kernel, group, size, *shortlist, local_memory=memory, serves=serves)
    fleet.refuse(kernel, IDENTITIES[1], None)
    fleet.refuse(kernel, (), sizes[1])


@pytest.fixture(scope="module")
def world(tmp_path_factory):
    rng, fleet = random.Random(0), Fleet(tmp_path_factory.mktemp("lookup"))
    plain = without_spec("plain", "kernel void plain(global int* a, int n) {}")
    problems = {
        each.name: each
        for each in (TILED, COARSE, MODERN, plain, *map(bundled, ["gemm", "reduction"]))
    }
    for kernel in problems.values():
        spec = kernel.spec

        def configure(spec=spec):
            changed = {name: rng.choice(values) for name, values in spec.parameters.items()}
            return changed | (spec.baseline if rng.random() < 0.3 else {})

        sizes = [dict.fromkeys(spec.size_names, extent) for extent in (64, 65, 1024, 4096)]
        add_random_shortlists(fleet, kernel, sizes, configure, rng)
    foreign = [{"A": 1, "B": "two words"}, {"A": 0.5, "C": [1, 2]}, {"A": True, "odd name": 2**70}]
    sizes = [{"m": 8}, {"m": 512, "n": 0}, {}]
    add_random_shortlists(fleet, "foreign", sizes, lambda: rng.choice(foreign), rng)
    texts = [f"a {operator} b" for operator in ("+", "-", "*", "/", "%", "<<", ">>", "&", "^")]
    texts += ["ceil_div(a, b)", "a and 1 / b", "a or 1 / b", "1 / b if a else 2 / (b - 1)"]
    for number, text in enumerate(texts + [random_expression(rng, 4) for _ in range(60)]):
        kernel = problems[f"e{number}"] = expression_kernel(number, f"({text})")
        fleet.shortlist(kernel, (), {"a": 1, "b": 1}, {"P": rng.choice([-7, 0, 5])})
    fleet.embed("untuned", "kernel void untuned() {}")
    include = fleet.write(aliases=ALIASES)
    program = compile_program(
        [PROGRAMS / "answer_queries.cpp"],
        include,
        fleet.folder / "answer",
        *("-fsanitize=undefined", "-fno-sanitize-recover=all", "-D_GLIBCXX_ASSERTIONS"),
        opencl=False,
    )
    return read_catalog(*fleet.databases), problems, program


def random_device(rng):
    kind, vendor, architecture, name = rng.choice(IDENTITIES)
    identity = (
        rng.choice([kind] * 6 + [*get_args(DeviceType)]),
        rng.choice([vendor] * 6 + [f" {vendor.upper()} ", "NVIDIA Corporation", "acme inc.", "?"]),
        rng.choice([architecture] * 4 + ["SM3.5", ""]),
        rng.choice([name] * 3 + [f"{name} ", "nickname", "new"]),
    )
    extensions = rng.choice([("a", "cl_khr_fp64")] * 8 + [("cl_khr_fp64x", "xcl_khr_fp64")])
    memory, items = rng.choice([1000, 32768, 65536]), rng.choice([32, 256, 1024])
    return device(identity, items, memory, extensions, rng.choice([1, 64]))


def random_size(rng, kernel):
    def extent():
        if kernel.key.startswith("e"):
            return rng.choice(
                [rng.randint(-70, 70), rng.randint(-LIMIT, LIMIT) >> rng.randrange(62)]
            )
        return rng.choice([64, 65, 512, 2048, rng.randint(1, 5000), 1 << rng.randrange(30)])

    names = [*kernel.plan.sizes] if rng.random() < 0.98 else ["m"]
    rng.shuffle(names)
    return {name: rng.choice(EDGES) if rng.random() < 0.1 else extent() for name in names}


def query_line(kernel, asker, size):
    limits = asker.limits
    numbers = [get_args(DeviceType).index(asker.type), limits.work_group_size, limits.local_memory]
    numbers += [
        limits.compute_units,
        *limits.work_item_sizes,
        *(word for pair in size.items() for word in pair),
    ]
    words = [*asker.identity[1:], " ".join(limits.extensions), " ".join(map(str, numbers))]
    return "|".join([kernel.key, *words]) + "\n"


def expected_line(kernel, asker, size, source, choice):
    if isinstance(choice, str):
        return f"refusal {get_args(Refusal).index(choice) + 1}0"
    values = {name: spell(choice.parameters.get(name)) for name in kernel.plan.parameters}
    options = choice.options
    if source:
        tuned_with = (
            source.build_options(choice.parameters, size),
            device_options(source.code, asker),
        )
        assert options.split() == " ".join(tuned_with).split()
    tuned = [
        (name, choice.tuned_size[name]) for name in kernel.plan.sizes if name in choice.tuned_size
    ]
    words = [
        f"{name}={value}" for name, value in (*values.items(), *tuned, *choice.amounts.items())
    ]
    for (entry_point, outer, inner), offset in zip(choice.launches, choice.offsets, strict=True):
        extents = outer, inner or (0, 0, 0), offset or (0, 0, 0)
        words += [entry_point, *map("{}/{}+{}".format, *extents)]
    head = f"{choice.level} rank {choice.rank} entry {choice.entry} memory {choice.local_memory}"
    return " ".join([f"{head} options {options} |", *words])


def as_pyopencl_reports(asker):
    """A stand-in for the `pyopencl.Device` that is described so, if there can be one."""
    limits = asker.limits
    extensions, numbers = limits.extensions, re.fullmatch(r"SM(\d)\.(\d)", asker.architecture)
    reported = Mock(
        type={"cpu": 2, "gpu": 4, "accelerator": 8, "other": 16}[asker.type],
        vendor=asker.vendor,
        version="OpenCL 2.0",
        opencl_c_version=asker.architecture,
        extensions=" ".join([*extensions, *["cl_nv_device_attribute_query"] * bool(numbers)]),
        compute_capability_major_nv=numbers and numbers[1],
        compute_capability_minor_nv=numbers and numbers[2],
        max_work_group_size=limits.work_group_size,
        max_work_item_sizes=limits.work_item_sizes,
        local_mem_size=limits.local_memory,
        max_compute_units=limits.compute_units,
    )
    reported.name, reported.platform.name = asker.name, asker.architecture
    return reported if canonical(reported_identity(reported)) == asker.identity else None


def test_all_three_lookups_agree_on_generated_queries(world):
    catalog, problems, program = world
    module = runpy.run_path(program.parent / "python" / "tunesmith.py")
    rng = random.Random(1)
    kernels = [each for each in catalog.values() for _ in range(60 if each.key[0] == "e" else 700)]
    askers = [random_device(rng) for _ in range(500)]
    queries = [(kernel, rng.choice(askers), random_size(rng, kernel)) for kernel in kernels]
    answers = run(program, text="".join(query_line(*query) for query in queries)).splitlines()
    outcomes, reported = Counter(), {id(each): as_pyopencl_reports(each) for each in askers[:200]}
    for query, answer in zip(queries, answers, strict=True):
        choice = lookup(*query, ALIASES)
        assert answer == expected_line(*query, problems.get(query[0].key), choice), query[1:]
        outcomes[choice if isinstance(choice, str) else choice.level] += 1
        if real := reported.get(id(query[1])):
            assert module["lookup"](query[0].key, real, query[2]) == choice, query[1:]
            outcomes["module"] += 1
        outcomes[query[0].key] += not isinstance(choice, str)
    levels = ["device", "architecture", "vendor", "type", "global"]
    assert outcomes["modern"] >= 100
    assert outcomes["module"] >= 2000
    assert all(outcomes[each] >= 10 for each in (*levels, *get_args(Refusal))), outcomes


@pytest.mark.skipif(not shutil.which("clang++"), reason="clang++ is not installed")
def test_clang_has_no_warning_about_the_tables(world):
    include, check = world[2].parent / "include", ("-fsyntax-only", "-fno-exceptions")
    sources = [PROGRAMS / "answer_queries.cpp"]
    compile_program(sources, include, include / "unused", *check, compiler="clang++", opencl=False)


def test_every_answer_fits_the_spec_and_the_device(world):
    catalog, _, _ = world
    rng, answered = random.Random(2), 0
    for _ in range(1000):
        asker, size = random_device(rng), random_size(rng, catalog["tiled"])
        choice = lookup(catalog["tiled"], asker, size)
        if not isinstance(choice, str):
            answered += 1
            tile, rows = choice.parameters["TILE"], choice.parameters["ROWS"]
            assert 0 < size["m"] < 2**31
            assert size["m"] % tile == 0
            assert rows <= tile <= asker.limits.work_group_size // rows
            assert 4 * (size["n"] + tile) <= choice.local_memory <= asker.limits.local_memory
    assert answered > 100
