"""Run our whole command and Kernel Tuner's whole script on a GEMM, each with empty caches."""

import argparse
import json
import re
import shutil
import sys
import tempfile
import time
from collections.abc import Iterator, Mapping, Sequence
from datetime import datetime
from pathlib import Path
from typing import Any

import yaml
from costs import ROOT, TUNESMITH, Cost, cost_of

from tunesmith.expressions import Expression, Node
from tunesmith.opencl.drivers import driver_environment
from tunesmith.specs.bindings import Binding, bindings_of
from tunesmith.specs.problem import Problem
from tunesmith.storage.databases import read_database
from tunesmith.storage.results import RESULTS

HERE = Path(__file__).resolve().parent


def parser_for(description: str | None) -> argparse.ArgumentParser:
    parser = argparse.ArgumentParser(
        description=description, formatter_class=argparse.RawDescriptionHelpFormatter
    )
    parser.add_argument("match", help="a part of the device's or its platform's name")
    parser.add_argument("--clblast", type=Path, help="its sources: `apt-get source clblast`")
    parser.add_argument("--kernels", nargs="+", choices=["clblast", "bundled"])
    parser.add_argument("--size", type=int, default=2048, help="of each dimension")
    parser.add_argument("--seeds", type=int, nargs="+", default=[0, 1, 2])
    parser.add_argument("--alone", action="store_true", help="our side only")
    parser.add_argument("--timeline", action="store_true", help="of each of our runs")
    parser.add_argument("--keep", type=Path, help="work here, and keep the results")
    return parser


def kernels_of(asked: argparse.Namespace) -> list[str]:
    kernels: list[str] = asked.kernels or ["clblast", "bundled"]
    if "clblast" in kernels and not asked.clblast:
        sys.exit("give --clblast FOLDER, or --kernels bundled")
    return kernels


def say(title: str, figures: Mapping[str, float]) -> None:
    print(title, json.dumps({name: round(value, 4) for name, value in figures.items()}), flush=True)


def run_cold(command: Sequence[object], folder: Path) -> Cost:
    """PyOpenCL, PoCL, NVIDIA and tunesmith each get a new, empty cache."""
    with tempfile.TemporaryDirectory() as caches:
        places = ("XDG_CACHE_HOME", "POCL_CACHE_DIR", "CUDA_CACHE_PATH")
        variables = {name: f"{caches}/{name}" for name in places}
        if vendors := driver_environment().get("OCL_ICD_VENDORS"):
            variables["OCL_ICD_VENDORS"] = vendors
        return cost_of(*command, folder=folder, **variables)


def files_of(kernel: str, asked: argparse.Namespace) -> list[Path]:
    """Its sources and its spec."""
    if kernel == "bundled":
        return sorted((ROOT / "kernels").glob("gemm.*"))
    parts = sorted(asked.clblast.rglob("xgemm_part*.opencl"))
    return [*asked.clblast.rglob("common.opencl"), *parts, HERE / "whole_command_xgemm.tune.yaml"]


def run_ours(folder: Path, kernel: str, asked: argparse.Namespace, **tune: object) -> float:
    """Seconds for `tunesmith --cores all`, from the sources to the headers and the report."""
    (kernels := folder / "kernels").mkdir(parents=True)
    for file in files_of(kernel, asked):
        shutil.copy(file, kernels)
    name = "Xgemm" if kernel == "clblast" else "gemm"
    config = {
        "sources": {"gemm": {"path": "kernels", "only_with_specs": True}},
        "devices": {"device": {"match": asked.match}},
        "tune": {**tune, "kernels": {name: {"sizes": [dict.fromkeys("mnk", asked.size)]}}},
    }
    (folder / "config.yaml").write_text(yaml.safe_dump(config))
    start = time.time()
    cost = run_cold([*TUNESMITH, "--cores", "all"], folder)
    if not query(folder, "SELECT 1 FROM best"):
        sys.exit(cost.output)
    if problems := cost.output.partition("\nProblems\n")[2]:
        print(problems, end="")
    if asked.timeline:
        for moment, event in sorted([*_events(folder), (start + cost.seconds, "exit")]):
            print(f"  {moment - start:6.2f} s  {_brief(event)}", flush=True)
    return cost.seconds


def query(folder: Path, sql: str) -> list[Any]:
    with read_database(folder / "results/defaults.db", RESULTS) as database:
        return database.execute(sql).fetchall()


def run_peer(folder: Path, match: str, **task: object) -> tuple[float, list[dict[str, Any]]]:
    """Its seconds and trials, on the kernel that we tuned in `folder`.

    `task` has a `seed`, and either `configurations` or a `strategy` and its `evaluations`.
    """
    [(text,)] = query(folder, "SELECT problem FROM kernels")
    problem = Problem.model_validate_json(text)
    spec, [launch], [size] = problem.spec, problem.launches, problem.spec.sizes

    def python(expression: Expression) -> str:
        return _as_python(expression.tree, size)

    task |= {
        "match": match,
        "kernel": launch.kernel,
        "code": problem.code,
        "parameters": spec.parameters,
        "restrictions": [*map(python, spec.constraints)],
        "local_memory": spec.local_memory and python(spec.local_memory),
        "global": f"[{', '.join(map(python, launch.global_size))}]",
        "local": f"[{', '.join(map(python, launch.local_size or ()))}]",
        "arguments": [_argument(each, size) for each in bindings_of(problem, launch)],
    }
    (folder / "peer.json").write_text(json.dumps(task))
    cost = run_cold([sys.executable, HERE / "peer.py", "peer.json"], folder)
    return cost.seconds, json.loads(cost.output.splitlines()[-1])


def _argument(binding: Binding, size: dict[str, int]) -> dict[str, object]:
    count, value = binding.argument.count, binding.argument.value
    if count:
        return {"count": count.value(size)}
    number = value.value(size) if isinstance(value, Expression) else value
    return {"value": number, "type": "int32" if "int" in binding.parameter.type.spelling else "f4"}


def _as_python(node: Node, size: dict[str, int]) -> str:
    if isinstance(node, int | str):
        return str(size.get(node, node) if isinstance(node, str) else node)
    a, *rest = (_as_python(operand, size) for operand in node.operands)
    if not rest:
        return f"({node.operator} {a})"
    b = rest[0]
    special = {name: f"{name}({a}, {b})" for name in ("min", "max")}
    special |= {"/": f"({a} // {b})", "ceil_div": f"(({a} + {b} - 1) // {b})"}
    return special.get(node.operator, f"({a} {node.operator} {b})")


def _brief(event: str) -> str:
    return re.sub(r"\{.*\}", "{...}", event)[:150]


def _events(folder: Path) -> Iterator[tuple[float, str]]:
    """From the dates of a run's own files, and from its steps' logs."""
    marks = {"start": "settings read", "*.json": "devices listed", "run.lock": "plan made"}
    for pattern, event in marks.items():
        for path in folder.glob(f".snakemake/tunesmith/{pattern}"):
            yield path.stat().st_mtime, event
    for log in folder.glob("results/logs/**/*.log"):
        step = log.relative_to(folder / "results/logs").parts[0].removesuffix(".log")
        for line in log.read_text().splitlines():
            if line[:4].isdecimal():
                moment = datetime.strptime(line[:23], "%Y-%m-%d %H:%M:%S,%f").timestamp()
                yield moment, f"{step}:{line[23:]}"
