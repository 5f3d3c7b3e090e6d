"""Measure extraction on real code bases, on messy text, and on many samples.

    python benchmarks/extraction.py [speed] [fidelity] [messy] [scale] [specs] [--samples N]

`speed` and `fidelity` need clang, as a judge and a yardstick. See codebases.py for the downloads.
"""

import argparse
import json
import random
import re
import shlex
import shutil
import sqlite3
import sys
import time
from collections.abc import Callable, Iterator
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path
from tempfile import TemporaryDirectory

from codebases import CODEBASES, DEFAULT_FOLDER, source_settings
from costs import Cost, cost_of_step
from llvm_ir import compile_to_ir, kernels_in

from tunesmith.settings.sources import Source
from tunesmith.specs.kernel import Kernel
from tunesmith.storage.corpus import read_kernels

CORES = 2
PROSE = [
    "Sure! Here's a kernel that doesn't waste bandwidth (it's tuned for GPUs):",
    "## Explanation\n\n1. Each work-item handles one element; see `get_global_id(0)`.\n2. Done :)",
    "The `__kernel void name(...)` syntax marks an entry point, and { braces } hold its body.",
    '# include the file in your project, then "build it:\n\n    gcc host.c -lOpenCL',
    "constant memory is cached, so prefer it for small tables /* if they fit.",
    "```python\nprogram = cl.Program(context, source).build()  # if it fails, read the log\n```",
]
TUNABLE = """
float scaled{n}(float x) {{ return x * T{n}; }}
kernel void k{n}(global float* a) {{ a[get_global_id(0)] = scaled{n}({n}); }}
"""
SAMPLER = """
import json, sys
seed, count = map(int, sys.argv[1:])
for n in range(seed * count, (seed + 1) * count):
    body = f"int i = get_global_id(0);\\n  a[i] = scale(a[i]) + {n};"
    whole = f"__kernel void A(__global float* a) {{\\n  {body}\\n}}"
    helper = "float scale(float x) { return 2 * x; }"
    print(json.dumps(f"Sample {n}:\\n```c\\n{helper}\\n{whole}\\n```\\n{whole[:60]}"))
"""


def extract(name: str, settings: dict[str, object], work: Path) -> Cost:
    """The workflow's own step, start-up included."""
    (work / "extracted").mkdir(exist_ok=True)
    files = ("--target", work / "extracted" / f"{name}.jsonl", "--log", work / f"{name}.log")
    source = ("--name", name, "--source", json.dumps(settings))
    return cost_of_step("extract_kernels", *source, *files, "--threads", CORES)


def corpus(name: str, work: Path) -> tuple[Path, Cost]:
    extracted, target = work / "extracted" / f"{name}.jsonl", work / f"{name}.db"
    return target, cost_of_step("build_corpus", "--extracted", extracted, "--target", target)


def real_kernels(name: str, folder: Path, work: Path) -> list[Kernel]:
    extract(name, source_settings(name, folder), work)
    return list(read_kernels(corpus(name, work)[0]))


def speed(folder: Path, work: Path) -> None:
    """All the code bases as one tree, so that start-up is paid once."""
    tree = work / "tree"
    settings: dict[str, object] = {}
    for name in CODEBASES:
        settings |= source_settings(name, folder)
        shutil.copytree(folder / name, tree / name, ignore=shutil.ignore_patterns("*.so"))
    settings["path"] = str(tree)
    cold = extract("all", settings, work)
    database, _ = corpus("all", work)
    (files,) = sqlite3.connect(database).execute("SELECT count(*) FROM files").fetchone()
    print(f"{files} files in {cold}: {files / cold.seconds:.0f} files/s")
    paths = sorted(tree.rglob("*.cl"))
    start = time.perf_counter()
    with ThreadPoolExecutor(CORES) as pool:
        list(pool.map(lambda path: compile_to_ir(path.read_bytes(), [path.parent]), paths))
    rate = len(paths) / (time.perf_counter() - start)
    print(f"clang on each file, as CLgen runs it: {rate:.0f} files/s")
    print(f"ratio: {files / cold.seconds / rate:.1f}")
    with (tree / "darktable" / "sharpen.cl").open("a") as file:
        file.write("\nkernel void added(global int* a) { a[0] = 1; }\n")
    warm = extract("all", settings, work)
    print(f"after one edit: {warm}, {(work / 'all.log').read_text().split(maxsplit=2)[2]}", end="")


def fidelity(folder: Path, work: Path) -> None:
    """Of the kernels in files that clang compiles, those whose extracted code gives the same IR."""
    totals = [0, 0]
    for name in CODEBASES:
        kernels = real_kernels(name, folder, work)
        originals = list(_originals(Source.model_validate(source_settings(name, folder)), work))
        with ThreadPoolExecutor(CORES) as pool:
            compiled = list(pool.map(lambda kernel: compile_to_ir(kernel.code.encode()), kernels))
        ours = {kernels_in(ir).get(each.name) for each, ir in zip(kernels, compiled, strict=True)}
        lost = [f"{path.name}:{kernel}" for path, kernel, ir in originals if ir not in ours]
        alone = sum(map(bool, compiled))
        print(f"{name}: clang sees {len(originals)}, the same IR for {len(originals) - len(lost)};")
        print(f"  {alone} of all {len(kernels)} extracted compile alone", *lost[:10])
        totals = [totals[0] + len(originals), totals[1] + len(lost)]
    print(f"faithful: {1 - totals[1] / totals[0]:.2%} of {totals[0]}")


def _originals(source: Source, work: Path) -> Iterator[tuple[Path, str, str]]:
    assert source.path
    for skipped in source.skip_includes:
        (work / skipped).touch()
    for path in sorted(source.path.rglob("*.cl")):
        ir = compile_to_ir(path.read_bytes(), [path.parent, source.path, *source.include, work])
        yield from ((path, name, body) for name, body in kernels_in(ir).items())


def messy(folder: Path, work: Path) -> None:
    """Real kernels among prose, fences and cut-off kernels. Recovered means whole and compiling."""
    chance = random.Random(0)
    kernels = [each for name in CODEBASES for each in real_kernels(name, folder, work)]
    (work / "samples").mkdir()
    for number, kernel in enumerate(kernels):
        cut = chance.choice(kernels).code
        start = cut.rfind("kernel ")
        cut = cut[start : chance.randrange(start, len(cut) - 2)]
        fence = chance.choice(["```c\n{}\n```", "```\n{}```", "~~~opencl\n{}\n~~~", "{}"])
        parts = [fence.format(kernel.code), *chance.sample(PROSE, 3), chance.choice([cut, ""])]
        chance.shuffle(parts)
        (work / "samples" / f"{number}.txt").write_text("\n\n".join(parts))
    extract("messy", {"path": str(work / "samples")}, work)
    query = "SELECT o.origin, name, code FROM origins o JOIN kernels ON id = kernel_id"
    rows = sqlite3.connect(corpus("messy", work)[0]).execute(f"{query} WHERE status = 'ok'")
    found = {(origin, name): code for origin, name, code in rows}
    lost = [
        f"{number}:{kernel.name}"
        for number, kernel in enumerate(kernels)
        if not _is_same(kernel, found.get((f"{number}.txt", kernel.name), ""))
    ]
    print(f"recovered {1 - len(lost) / len(kernels):.2%} of {len(kernels)}", *lost[:20])


def _is_same(kernel: Kernel, code: str) -> bool:
    if sorted(re.findall(r"\w+", kernel.code)) == sorted(re.findall(r"\w+", code)):
        return True
    ours, theirs = (kernels_in(compile_to_ir(each.encode())) for each in (code, kernel.code))
    return kernel.name in ours and ours[kernel.name] == theirs.get(kernel.name)


def scale(samples: int, work: Path) -> None:
    (work / "sampler.py").write_text(SAMPLER)
    command = f"{shlex.join([sys.executable, str(work / 'sampler.py')])} {{seed}} {{count}}"
    for count in (samples // 10, samples):
        cost = extract(f"n{count}", {"command": command, "samples": count, "batch": 1000}, work)
        database, merging = corpus(f"n{count}", work)
        kernels = sum(1 for _ in read_kernels(database))
        each = 1000 * (cost.processor_seconds + merging.processor_seconds) / count
        print(f"{count} samples, {kernels} kernels, {each:.2f} ms of CPU each")
        print(f"  extract: {cost}; corpus: {merging}")


def specs(work: Path) -> None:
    """One file whose kernels each have a helper, a parameter and a spec of their own."""
    for count in (200, 2000):
        (tree := work / f"specs{count}").mkdir()
        (tree / "all.cl").write_text("".join(TUNABLE.format(n=n) for n in range(count)))
        for n in range(count):
            (tree / f"k{n}.tune.yaml").write_text(f"kernel: k{n}\nparameters: {{T{n}: [1, 2]}}")
        cost = extract(tree.name, {"path": str(tree)}, work)
        print(f"{sum(1 for _ in read_kernels(corpus(tree.name, work)[0]))} kernels: {cost}")


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument(
        "parts", nargs="*", default=["speed", "fidelity", "messy", "scale", "specs"]
    )
    parser.add_argument("--codebases", type=Path, default=DEFAULT_FOLDER)
    parser.add_argument("--samples", type=int, default=100_000)
    given = parser.parse_args()
    parts: dict[str, Callable[[Path], None]] = {
        "speed": lambda work: speed(given.codebases, work),
        "fidelity": lambda work: fidelity(given.codebases, work),
        "messy": lambda work: messy(given.codebases, work),
        "scale": lambda work: scale(given.samples, work),
        "specs": specs,
    }
    for part in given.parts:
        print(f"== {part}", flush=True)
        with TemporaryDirectory() as work:
            parts[part](Path(work))


if __name__ == "__main__":
    main()
