"""The peak memory of the largest process, while a kernel that changes one large buffer is tuned.

python benchmarks/peak_memory.py [--device NAME] [--mebibytes 1024]
"""

import argparse
import re
import subprocess
import sys
import time
from contextlib import suppress
from pathlib import Path
from tempfile import TemporaryDirectory

import psutil
import yaml
from costs import TUNESMITH

# FUSED rounds otherwise, so the tolerance is worked out too, which needs the most memory.
_KERNEL = """
kernel void scale(global float* x) {
    const int i = get_global_id(0);
    x[i] = FUSED ? x[i] * 0.3f : x[i] * 0.1f * 3;
}
"""
_SPEC = {
    "kernel": "scale",
    "parameters": {"FUSED": [0, 1]},
    "global": "n",
    "local": 64,
    "arguments": {"x": {"count": "n"}},
}


def _peak_megabytes(folder: Path) -> int:
    command = [*TUNESMITH, "--cores", "2"]
    run = psutil.Popen(command, cwd=folder, stdout=subprocess.DEVNULL, stderr=subprocess.DEVNULL)
    peak = 0
    while run.poll() is None:
        with suppress(psutil.Error, OSError):
            for process in run.children(recursive=True):
                status = Path(f"/proc/{process.pid}/status").read_text()
                peak = max([peak, *map(int, re.findall(r"VmHWM:\s*(\d+)", status))])
        time.sleep(0.1)
    if run.returncode:
        sys.exit("the run failed")
    return peak * 1024 // 10**6


def _main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--device", default="CPU", help="a part of its name")
    parser.add_argument("--mebibytes", type=int, default=1024)
    asked = parser.parse_args()
    config = {"sources": {"k": "kernels"}, "devices": {"d": {"match": asked.device}}}
    spec = _SPEC | {"sizes": [{"n": asked.mebibytes << 18}]}
    for title, more in [("baseline", {}), ("reference", {"reference": "scale.py:reference"})]:
        with TemporaryDirectory() as name:
            kernels = Path(name, "kernels")
            kernels.mkdir()
            Path(name, "config.yaml").write_text(yaml.safe_dump(config))
            (kernels / "scale.cl").write_text(_KERNEL)
            (kernels / "scale.py").write_text("def reference(x):\n    return x * 0.3\n")
            (kernels / "scale.tune.yaml").write_text(yaml.safe_dump(spec | more))
            print(f"checked against the {title}: {_peak_megabytes(Path(name))} MB", flush=True)


if __name__ == "__main__":
    _main()
