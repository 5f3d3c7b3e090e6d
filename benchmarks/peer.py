"""Kernel Tuner on one of our problems, with its default settings and so without output checks.

Run as a program, so that its start is as cold as ours. It prints its results as JSON.
"""

import json
import sys
import time
import warnings
from pathlib import Path
from typing import Any

from cold_runs import run_cold

from tunesmith.expressions import Node
from tunesmith.specs.bindings import bindings_of, extents_of
from tunesmith.specs.problem import Problem


def run_peer(folder: Path, match: str, problem: str, **task: object) -> dict[str, Any]:
    """`task` has either `configurations` to measure, or a `strategy` and its `evaluations`."""
    request = folder / "peer.json"
    request.write_text(json.dumps({"match": match, "problem": problem, **task}))
    cost = run_cold([sys.executable, Path(__file__).resolve(), request], folder)
    report: dict[str, Any] = json.loads(cost.output.splitlines()[-1])
    return report | {"seconds": cost.seconds}


def _as_python(node: Node, size: dict[str, int]) -> str:
    if isinstance(node, int | str):
        return str(size.get(node, node) if isinstance(node, str) else node)
    a, b, *rest = (_as_python(operand, size) for operand in node.operands)
    special = {"/": f"({a} // {b})", "ceil_div": f"(-(-{a} // {b}))"}
    special |= {name: f"{name}({a}, {b})" for name in ("min", "max")}
    if rest:
        return f"({b} if {a} else {rest[0]})"
    return special.get(node.operator, f"({a} {node.operator} {b})")


def _main(task: dict[str, Any]) -> None:
    import kernel_tuner
    import numpy as np
    import pyopencl as cl

    from tunesmith.tuning.running.inputs import element_layout, filled, scalar_value

    problem = Problem.model_validate_json(task["problem"])
    spec, [launch], [size] = problem.spec, problem.launches, problem.spec.sizes
    arguments: list[Any] = []
    for binding in bindings_of(problem, launch):
        if count := binding.argument.count:
            dtype, lanes = element_layout(binding)
            arguments.append(filled(binding, dtype, count.value(size) * lanes, size))
        else:
            arguments.append(scalar_value(binding, size)[0])
    listed = task.get("configurations")

    def parameters_of(point: dict[str, int]) -> dict[str, int]:
        chosen = listed[point["listed"]] if listed else point
        return {name: int(chosen[name]) for name in spec.parameters}

    def source(point: dict[str, int]) -> str:
        defines = parameters_of(point).items() if listed else ()
        return "".join(f"#define {name} {value}\n" for name, value in defines) + problem.code

    def geometry(_size: object, _divisors: object, point: dict[str, int], _names: object) -> Any:
        grid, group = extents_of(launch, size | parameters_of(point))
        assert group
        groups = tuple(extent // step for extent, step in zip(grid, group, strict=True))
        return (*group, 1, 1)[:3], (*groups, 1, 1)[:3]

    # It can take a work-group size only from a parameter, and ours are expressions.
    kernel_tuner.util.setup_block_and_grid = geometry
    platform, device = next(
        (p, d)
        for p, each in enumerate(cl.get_platforms())
        for d, found in enumerate(each.get_devices())
        if task["match"].lower() in f"{each.name}: {found.name}".lower()
    )
    search: dict[str, Any] = {"tune_params": {"listed": list(range(len(listed or ())))}}
    if not listed:
        limit = cl.get_platforms()[platform].get_devices()[device].local_mem_size
        restrictions = [_as_python(each.tree, size) for each in spec.constraints]
        if spec.local_memory:
            restrictions.append(f"{_as_python(spec.local_memory.tree, size)} <= {limit}")
        search = {
            "tune_params": {name: list(values) for name, values in spec.parameters.items()},
            # A second comparison keeps its parser from rewriting them, which fails on `max`.
            "restrictions": [f"{each} or 0 == 1" for each in restrictions],
            "strategy": task["strategy"],
            "strategy_options": {"max_fevals": task["evaluations"]},
        }
    start = time.perf_counter()
    results, _ = kernel_tuner.tune_kernel(
        launch.kernel, source, 1, arguments, lang="OpenCL", platform=platform, device=device,
        quiet=True, **search,
    )  # fmt: skip
    tuning_seconds = time.perf_counter() - start
    trials = [
        {
            "parameters": parameters_of(result),
            "time_ms": float(result["time"])
            if isinstance(result.get("time"), float | np.floating)
            else None,
            "seconds": (result.get("compile_time", 0) + result.get("benchmark_time", 0)) / 1000,
        }
        for result in results
    ]
    print(json.dumps({"trials": trials, "tuning_seconds": tuning_seconds}))


if __name__ == "__main__":
    warnings.simplefilter("ignore")
    _main(json.loads(Path(sys.argv[1]).read_text()))
