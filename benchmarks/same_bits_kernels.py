"""Random float kernels that are free of races at any size, and how their program launches them."""

from random import Random
from typing import Any

_FUNCTIONS = (
    *("sqrt(fabs({}))", "rsqrt(fabs({}) + 1)", "native_rsqrt(fabs({}) + 1)", "exp(-fabs({}))"),
    *("log(fabs({}) + 1)", "sin({})", "tanh({})", "native_recip(fabs({}) + 2)", "fmax({}, gain)"),
    *("({}) / (gain + 1)", "pow(fabs({}), gain)", "mad({}, gain, 1.0f)"),
)
_IN_LOOP = ("a[y * n + k]", "b[k * w + x]", "b[k]", "a[y * n + n - 1 - k]", "gain")
_IN_WINDOW = ("b[y * w + min(x + k, w - 1)]", "b[min(y + k, h - 1) * w + x]", "a[k]")
_OUTSIDE = ("b[y * w + x]", "a[y * n]", "b[x]", "gain", "s")
_GROUPS = (None, None, (8, 8), (16, 4), (32, 8), (64, 1))
_THRESHOLDS = ("0.5f", "20.0f", "1000.0f", "1e5f")  # the recorded data reach only some


def random_kernel(seed: int) -> dict[str, Any]:
    """Its name, text and work-group. Without a guard, the program's sizes are whole groups."""
    chance = Random(seed)

    def term(operands: tuple[str, ...], share_of_calls: float) -> str:
        first, second, third = chance.sample(operands, 3)
        text = chance.choice(
            [
                f"{first} * {second}",
                f"{first} * {second} * {third}",
                f"({first} - {second}) * {third}",
                f"{first} * {second} + {third} * {first}",
            ]
        )
        return chance.choice(_FUNCTIONS).format(text) if chance.random() < share_of_calls else text

    def loop() -> str:
        value, near = term(_IN_LOOP, 0.2), term(_IN_WINDOW, 0.2)
        return chance.choice(
            [
                f"for (int k = 0; k < n; k++) s += {value};",
                f"*to = s; for (int k = 0; k < n; k++) out[y * w + x] += {value}; s = *to;",
                f"for (int k = 0; k < n; k++) s = fmax(s, {value});",
                f"for (int k = 0; k < n; k += 2) s = s * 0.5f + {value};",
                f"for (int k = 0; k < 9; k++) s += {near};",
                f"s = {term(_OUTSIDE, 0.5)} + {term(_OUTSIDE, 0.5)};",
            ]
        ).replace("*to", "out[y * w + x]")

    ending = chance.choice(
        [
            "",
            f"s += {term(_OUTSIDE, 0.7)};",
            f"if (s > {chance.choice(_THRESHOLDS)}) s = {chance.choice(_FUNCTIONS).format('s')};",
            f"if (x == w - 1) s -= {term(_OUTSIDE, 0.7)};",
        ]
    )
    group = chance.choice(_GROUPS)
    is_guarded = chance.random() < (0.8 if group else 0.3)
    text = f"""
kernel void random{seed}(global const float* a, global const float* b, global float* out,
                         int w, int h, int n, float gain) {{
    const int x = get_global_id(0), y = get_global_id(1);
    {"if (x >= w || y >= h) return;" * is_guarded}
    float s = b[x];
    {" ".join(loop() for _ in range(chance.choice([1, 1, 2])))}
    {ending}
    out[y * w + x] = s;
}}"""
    return {"name": f"random{seed}", "text": text, "group": group, "is_guarded": is_guarded}
