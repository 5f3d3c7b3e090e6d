"""Small files in other tuners' formats, and a shortcut from them to `defaults.db`."""

import json

from defaults.results_files import merged

from tunesmith.imports.importing import import_results
from tunesmith.settings.imports import Import


def clblast_run(times, family="xaxpy", kernel="XaxpyFastest", **fields):
    """`times` maps a WGS, or whole parameters as pairs, to a time."""
    precision = fields.get("precision", "32")
    return {
        "kernel_family": family,
        "precision": precision,
        "best_kernel": kernel,
        "arg_n": "4096",
        "arg_alpha": "2.00",
        "clblast_device_type": "GPU",
        "clblast_device_vendor": "QUALCOMM",
        "clblast_device_architecture": "OpenCL C 3.0 Adreno(TM) 730",
        "clblast_device_name": "QUALCOMM Adreno(TM)",
        "device": "QUALCOMM Adreno(TM)",
        "platform_version": "OpenCL 3.0",
        **fields,
        "results": [
            {"kernel": kernel, "time": time, "parameters": _values(key, precision)}
            for key, time in times.items()
        ],
    }


def _values(key, precision):
    values = dict(key) if isinstance(key, tuple) else {"VW": 1, "WGS": key, "WPT": 1}
    return values | {"PRECISION": int(precision)}


def cache_text(times, device="NVIDIA A100", kernel="scale", size=64, **fixed):
    """Laid out as Kernel Tuner writes it: a row on each line."""
    head = {
        "device_name": device,
        "kernel_name": kernel,
        "problem_size": size,
        "tune_params_keys": ["W", *fixed],
        "tune_params": {"W": [*range(1, 20)]} | {name: [value] for name, value in fixed.items()},
        "objective": "time",
    }
    rows = (
        f'"{w}": ' + json.dumps({"W": w, **fixed} | (t if isinstance(t, dict) else {"time": t}))
        for w, t in times.items()
    )
    return json.dumps(head, indent=0)[:-2] + ',\n"cache": {\n' + ",\n".join(rows) + "}\n}"


def t4_result(w, time, unit="", invalidity="correct", name="time"):
    return {
        "configuration": {"W": w},
        "times": {},
        "invalidity": invalidity,
        "correctness": 1,
        "objectives": [name],
        "measurements": [{"name": name, "value": time, "unit": unit}],
    }


def write(path, content):
    path.parent.mkdir(parents=True, exist_ok=True)
    text = content if isinstance(content, str | bytes) else json.dumps(content, indent=1)
    path.write_bytes(text if isinstance(text, bytes) else text.encode())
    return path


def imported(folder, *entries):
    folder.mkdir(exist_ok=True)
    entries = (each if isinstance(each, dict) else {"path": each} for each in entries)
    target = folder / "imported.db"
    import_results(tuple(Import(**each) for each in entries), target, folder / "cache.db", "code")
    return target


def defaults_from(folder, *entries, tuning=(), **aliases):
    return merged(folder, tuning, [imported(folder, *entries)], **aliases)
