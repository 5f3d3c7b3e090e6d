"""Ask OpenCL about devices. Only processes that may crash import this."""

import pyopencl as cl

from tunesmith.devices.identity import Device, DeviceType, Limits, unify_vendor

_TYPES: dict[int, DeviceType] = {
    cl.device_type.GPU: "gpu",
    cl.device_type.CPU: "cpu",
    cl.device_type.ACCELERATOR: "accelerator",
}


def describe(device: cl.Device) -> Device:
    kind = next((name for bit, name in _TYPES.items() if device.type & bit), "other")
    vendor, name = unify_vendor(device.vendor), device.name.strip()
    extensions = tuple(sorted(device.extensions.split()))
    architecture = ""
    if kind == "cpu":
        # Two runtimes on one processor differ as much as two GPU generations.
        architecture = device.platform.name
    elif "cl_nv_device_attribute_query" in extensions:
        major, minor = device.compute_capability_major_nv, device.compute_capability_minor_nv
        architecture = f"SM{major}.{minor}"
    elif "cl_amd_device_attribute_query" in extensions:
        architecture, name = name, device.board_name_amd.strip() or name
    elif vendor == "Qualcomm":
        architecture = device.opencl_c_version  # Adreno generations share one name
    return Device(
        type=kind,
        vendor=vendor,
        architecture=architecture.strip(),
        name=name,
        driver=device.driver_version.strip(),
        platform=device.platform.name.strip(),
        limits=Limits(
            work_group_size=device.max_work_group_size,
            work_item_sizes=tuple(device.max_work_item_sizes),
            local_memory=device.local_mem_size,
            allocation=device.max_mem_alloc_size,
            global_memory=device.global_mem_size,
            compute_units=device.max_compute_units,
            images=bool(device.image_support),
            extensions=extensions,
        ),
    )
