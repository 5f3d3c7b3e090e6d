"""The runtime's tuner calls a gain what the workflow calls one."""

import random

from cpp_programs import compile_program, run
from headers.fleets import Fleet

from tunesmith.outcomes import Outcome
from tunesmith.tuning.deciding.choosing import is_clear_gain

JUDGE = """#include <tunesmith/runtime.hpp>
#include <iostream>
int main() {
  for (std::size_t runs; std::cin >> runs;) {
    tunesmith::detail::Times before(runs), after(runs);
    for (auto* side : {&before, &after}) for (double& each : *side) std::cin >> each;
    std::cout << tunesmith::detail::is_clear_gain(before, after);
  }
}"""


def test_both_sides_agree_on_random_finals(tmp_path):
    rng, finals = random.Random(0), []
    for _ in range(500):
        runs, noise, gain = rng.randint(2, 15), 10 ** rng.uniform(-4, -1), rng.uniform(-0.01, 0.05)
        finals.append(
            [tuple(rng.gauss(mean, noise) for _ in range(runs)) for mean in (1, 1 - gain)]
        )
    (tmp_path / "judge.cpp").write_text(JUDGE)
    judge = compile_program([tmp_path / "judge.cpp"], Fleet(tmp_path).write(), tmp_path / "judge")
    text = "\n".join(" ".join(map(str, [len(old), *old, *new])) for old, new in finals)
    expected = [is_clear_gain(Outcome("ok", old), Outcome("ok", new)) for old, new in finals]
    assert 100 < sum(expected) < 400
    assert run(judge, text=text) == "".join(str(int(each)) for each in expected)
