"""Our side of `python_script.py`: a script such as a user writes, on arrays of their own.

    python python_user.py MATCH SIZE SEED FILE...

The files hold a GEMM's code and its spec.
"""

import sys
from pathlib import Path

import numpy as np
import yaml

import tunesmith


def main(match: str, size: int, seed: int, files: list[Path]) -> None:
    [spec] = (yaml.safe_load(each.read_text()) for each in files if each.suffix == ".yaml")
    texts = (each.read_text() for each in files if each.suffix in (".cl", ".opencl"))
    code = "".join(texts).replace('R"(', "").replace(')"', "")  # CLBlast's are C++ literals
    for key in ("program", "sizes", "reference", "variants"):  # the peer has no reference either
        spec.pop(key, None)
    random = np.random.default_rng(seed)
    buffers = (name for name, keys in spec["arguments"].items() if "count" in keys)
    arrays = {name: random.random((size, size), np.float32) for name in buffers}
    arguments = {**arrays, "m": size, "n": size, "k": size}
    result = tunesmith.tune(
        code, spec, arguments=arguments, device=match, seed=seed, journal="results/journal"
    )
    print(result)
    result.save("results/defaults.db")  # from which the peer is given the same kernel


if __name__ == "__main__":
    main(sys.argv[1], int(sys.argv[2]), int(sys.argv[3]), [*map(Path, sys.argv[4:])])
