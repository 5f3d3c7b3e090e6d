"""C++ and Python describe a device alike."""

import shutil
from itertools import product
from types import SimpleNamespace

import pyopencl as cl
from cpp_programs import compile_program, run
from cpp_toolchain import OPENCL_INCLUDE
from devices.real_names import REAL_NAMES
from headers.fleets import PROGRAMS, Fleet

from tunesmith.devices.identity import VENDOR_SPELLINGS, Device, Limits
from tunesmith.headers.catalog import read_catalog
from tunesmith.headers.lookup import lookup
from tunesmith.opencl.description import describe

CHOICES = {
    "type": [2, 4, 5, 6, 8, 16],
    "vendor": [*(f" {name.title()}" for name in VENDOR_SPELLINGS), "QUALCOMM", "Ünknown "],
    "extensions": [
        "cl_khr_fp64  cl_nv_device_attribute_query",
        "cl_amd_device_attribute_query cl_khr_fp64 ",
        "cl_nv_device_attribute_query_2",
    ],
    "board_name_amd": ["Radeon ", " "],
}
FIXED = {
    "name": "  gfx90a:xnack- \t",
    "driver_version": "1.2 ",
    "opencl_c_version": "OpenCL C 3.0 Adreno(TM) 740 ",
    "compute_capability_major_nv": 12,
    "compute_capability_minor_nv": 0,
}
UNUSED = "max_work_group_size local_mem_size max_mem_alloc_size global_mem_size max_compute_units"


def drivers_answers(fields):
    numbered = {getattr(cl.device_info, name.upper()): value for name, value in fields.items()}
    for number, value in (numbered | {cl.platform_info.NAME: " Platform ", 0: 0}).items():
        data = value.to_bytes(8, "little") if isinstance(value, int) else value.encode() + b"\0"
        yield f"{number} {data.hex()}\n"


def test_every_vendor_and_type_is_described_alike(tmp_path):
    """The runtime meets the second compiler here, and its header of a project without kernels."""
    program = compile_program(
        [PROGRAMS / "fake_driver.cpp"],
        Fleet(tmp_path).write(),
        tmp_path / "describe",
        *([f"-isystem{OPENCL_INCLUDE}"] if OPENCL_INCLUDE else []),
        compiler=shutil.which("clang++") or "g++",
        opencl=False,
    )
    devices = [FIXED | dict(zip(CHOICES, each, strict=True)) for each in product(*CHOICES.values())]
    lines = run(program, text="".join(line for each in devices for line in drivers_answers(each)))
    rest = dict.fromkeys([*UNUSED.split(), "image_support"], 1) | {"max_work_item_sizes": [1]}
    rest["version"] = "OpenCL 1.2 "
    for fields, line in zip(devices, lines.splitlines(), strict=True):
        it = describe(
            SimpleNamespace(**fields, **rest, platform=SimpleNamespace(name=" Platform "))
        )
        assert line == "|".join(
            [it.type, it.vendor, it.architecture, it.name, it.driver, it.platform]
        )


ADRENO, SEVEN_FORTY = "QUALCOMM Adreno(TM)", "OpenCL C 3.0 Adreno(TM) 740"
OTHER_ASKERS = [
    (("AMD", "gfx1030", "AMD Radeon RX 6800 XT"), "architecture"),  # from Kernel Tuner's name
    (("QUALCOMM", SEVEN_FORTY, ADRENO), "vendor"),  # nobody says which generation was measured
]


def test_real_names_find_their_entries_in_both_lookups(tmp_path):
    fleet = Fleet(tmp_path)
    for group in [*(filed for _, filed in REAL_NAMES), ("AMD", "gfx1030")]:
        fleet.shortlist("k", ("gpu", *group), {}, {"W": 1})
    for group in (("Qualcomm", "", ADRENO), ("Qualcomm",)):
        fleet.shortlist("k", ("gpu", *group), {}, {"W": 1})
    program = compile_program(
        [PROGRAMS / "place_devices.cpp"], fleet.write(), tmp_path / "place", opencl=False
    )
    askers, levels = zip(*((each, "device") for each, _ in REAL_NAMES), *OTHER_ASKERS, strict=True)
    assert tuple(run(program, text="".join("|".join(a) + "|" for a in askers)).split()) == levels
    kernel = read_catalog(*fleet.databases)["k"]
    limits = Limits(
        **dict.fromkeys(Limits.model_fields, 1) | {"work_item_sizes": [1], "extensions": []}
    )
    for (vendor, architecture, name), level in zip(askers, levels, strict=True):
        asker = Device(
            type="gpu", vendor=vendor, architecture=architecture, name=name, limits=limits
        )
        assert lookup(kernel, asker, {}).level == level
