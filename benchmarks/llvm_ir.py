"""What a kernel compiles to, by the system's clang, in a form that ignores the rest of its file."""

import re
import subprocess
from collections.abc import Sequence
from pathlib import Path

_CLANG = "clang -x cl -cl-std=CL1.2 -target spir64 -O0 -fgnu89-inline -w -S -emit-llvm -o - -"
_SYMBOL = re.compile(r'@[\w.]+|@"[^"]+"|%(?:struct|union)\.[\w.]+')
_DEFINITION = re.compile(
    rf"^(?:({_SYMBOL.pattern}) = .*|define [^@]*({_SYMBOL.pattern})(?s:.*?)^}})", re.MULTILINE
)


def compile_to_ir(code: bytes, folders: Sequence[Path] = ()) -> str:
    """Empty if it does not compile."""
    command = [*_CLANG.split(), "-D__OPENCL_VERSION__=120", *(f"-I{folder}" for folder in folders)]
    run = subprocess.run(command, input=code, capture_output=True)
    return "" if run.returncode else run.stdout.decode(errors="replace")


def kernels_in(ir: str) -> dict[str, str]:
    """Each kernel, followed by every function, constant and type that it reaches."""
    ir = re.sub(r" ?#\d+|!\d+", "", ir)  # numbered across the whole file
    definitions = {found[1] or found[2]: found[0] for found in _DEFINITION.finditer(ir)}
    names = re.findall(r"^define [^@]*spir_kernel void @(\w+)", ir, re.MULTILINE)
    return {name: _with_dependencies(f"@{name}", definitions) for name in names}


def _with_dependencies(kernel: str, definitions: dict[str, str]) -> str:
    reached = [kernel]
    for symbol in reached:
        used = dict.fromkeys(_SYMBOL.findall(definitions[symbol]))
        reached += [each for each in used if each in definitions and each not in reached]
    text = "\n".join(definitions[symbol] for symbol in reached)
    numbers = {symbol: f"@{number}" for number, symbol in enumerate(reached) if number}
    return _SYMBOL.sub(lambda found: numbers.get(found[0], found[0]), text)
