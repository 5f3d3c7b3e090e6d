"""The parser stays out of the process that calls us."""

import subprocess
import sys

import pytest

from tunesmith.api.session import shared_server
from tunesmith.rewrites.tree import NotRewritable
from tunesmith.syntax.isolation import parse_with
from tunesmith.syntax.limits import RefusedError

SCRIPT = """
import sys, tunesmith
code = "kernel void k(global float* x) { x[get_global_id(0)] *= 2; }"
spec = {"kernel": "k", "global": "n", "rewrites": True, "arguments": {"x": {"count": "n"}}}
result = tunesmith.tune(code, spec, arguments={"n": 256}, evaluations=2, journal=sys.argv[1])
assert any(name.startswith("RW_") for name in result.best), result.best
assert "libclang" not in open("/proc/self/maps").read()
"""


def test_tuning_with_rewrites_never_loads_libclang_in_the_caller(tmp_path):
    subprocess.run([sys.executable, "-c", SCRIPT, tmp_path], check=True)


def test_a_parser_that_dies_is_a_refusal_and_the_next_one_works():
    shared_server()
    with pytest.raises(RefusedError, match="crashed"):
        parse_with("os:abort")
    assert parse_with("os.path:basename", "a/b") == "b"


def test_a_parsers_own_error_keeps_its_type():
    shared_server()
    with pytest.raises(NotRewritable, match="does not compile"):
        parse_with("tunesmith.rewrites.parsing:read_kernel", "kernel void k() { no; }", [], "k")
