"""Huge outputs are judged with fewer copies, and with one allowance for a block of values."""

import pytest
from running.measuring import Device, problem_of, with_every_output_huge

from tunesmith.outcomes import Unfit

CODE = """
kernel void k(global float* x, int n, int mode) {
    const int i = get_global_id(0);
    x[i] = (mode ? x[i] * 0.1f * 3 : x[i] * 0.3f) + (mode == 2 && i == n - 1) * 0.01f;
}"""


@pytest.mark.parametrize("n", [68, (1 << 17) + 4], ids=["on the host", "on the device"])
def test_rounding_passes_and_one_wrong_value_does_not(server, tmp_path, n):
    (tmp_path / "f.py").write_text("def right(x): return x * 0.3\ndef wrong(x): return x * 0.31\n")
    device = Device(server, with_every_output_huge)
    spec = {"sizes": [{"n": n}], "arguments": {"x": {"count": "n"}}}
    for more in ({}, {"reference": "f.py:right"}):
        problem = problem_of(CODE, tmp_path, 3, **spec, **more)
        assert device.statuses(problem) == ["ok", "ok", "wrong"]
    with pytest.raises(Unfit, match="disagrees with the reference"):
        device.prepare(problem_of(CODE, tmp_path, 3, **spec, reference="f.py:wrong"))
