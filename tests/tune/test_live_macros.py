"""Configurations count as the same code only if a real preprocessor agrees."""

import itertools
import random
import shutil
import subprocess
from collections import defaultdict

import pytest

from tunesmith.tuning.building.live_macros import LiveMacros

NAMES = ("A", "B", "C", "M", "N", "DRIVER")


def live(text, options="", **macros):
    return {*LiveMacros(text, options).among({k: str(v) for k, v in macros.items()})}


def test_a_macro_is_dead_where_nothing_compiled_reaches_it():
    text = """
    #ifndef TILE
      #define TILE 8
    #endif
    #define HALF (TILE / 2)  // OTHER
    #if STAGE == 1 && defined(cl_khr_fp16)
      local int tile[HALF];
    #endif"""
    assert live(text, STAGE=0, TILE=4, OTHER=1) == {"STAGE"}
    assert live(text, STAGE=1, TILE=4, OTHER=1) == {"STAGE", "TILE"}


@pytest.mark.parametrize(
    ("text", "options", "other"),
    [
        ("#ifdef __GPU__\nA\n#endif", "", 0),
        ("#define JOIN(a, b) a ## b\nJOIN(x, y)", "", 0),
        ('#include "other.h"', "", 0),
        ("#pragma unroll A", "", 0),
        ("X", "-DX=A", 0),
        ("B", "", "A"),
        ("#if 3 > 2 > 1\n#else\nA\n#endif", "", 0),
        ("#if B & 2 == 2\nA\n#endif", "", 1),
        ("#if B - 1 > 0u\nA\n#endif", "", 0),
        ("#define X 0 || 1\n#if B && X\nA\n#endif", "", 0),
    ],
)
def test_what_cannot_be_decided_stays_live(text, options, other):
    assert "A" in live(text, options, A=1, B=other)


def condition(draw, depth=2):
    if not depth or draw.random() < 0.3:
        return draw.choice([*NAMES, "0", "1", "2", f"defined({draw.choice(NAMES)})"])
    left, right = condition(draw, depth - 1), condition(draw, depth - 1)
    joined = f"{left} {draw.choice(['&&', '||', '==', '!=', '<', '+', '*', '-', '&'])} {right}"
    return draw.choice(["{}", "({})", "!({})"]).format(joined)


def lines(draw, depth=2):
    for _ in range(draw.randint(1, 3)):
        kind, name = draw.random(), draw.choice(NAMES)
        if depth and kind < 0.5:
            yield draw.choice(
                [f"#if {condition(draw)}"] * 3 + [f"#ifdef {name}", f"#ifndef {name}"]
            )
            yield from lines(draw, depth - 1)
            for branch in (f"#elif {condition(draw)}", "#else"):
                yield from (branch, *lines(draw, depth - 1)) if draw.random() < 0.4 else ()
            yield "#endif"
        elif kind < 0.7:
            yield f"#undef {name}"
            if draw.random() < 0.8:
                yield f"#define {name} {draw.choice([*NAMES, '0', '1', 'A + 1', '0 || B'])}"
        else:
            yield f"use({name}, {draw.randint(0, 99)});"


@pytest.mark.skipif(not shutil.which("cpp"), reason="needs a C preprocessor")
def test_random_texts_preprocess_alike_wherever_their_live_macros_agree():
    draw, cases, program = random.Random(0), [], []
    for number in range(300):
        text = "\n".join(lines(draw))
        reader = LiveMacros(text, "")
        for *values, driver in itertools.product("012", "01", "01", ["", "#define DRIVER 2"]):
            macros = dict(zip("ABC", values, strict=True))
            cases.append((number, driver, str(reader.among(macros))))
            program += [*(f"#undef {name}" for name in NAMES), driver]
            program += [*(f"#define {name} {value}" for name, value in macros.items()), text, "@"]
    command = ["cpp", "-P", "-w"]
    output = subprocess.run(command, input="\n".join(program), text=True, capture_output=True)
    assert not output.stderr
    results = defaultdict(set)
    for case, result in zip(cases, output.stdout.split("@")[:-1], strict=True):
        results[case].add(" ".join(result.split()))
    assert {len(each) for each in results.values()} == {1}
    assert len(results) < len(cases) / 2
