"""What a driver says of a device."""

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


def hardware_of(device: cl.Device, description: Device, position: int) -> str:
    """A bus address where there is one, since a scheduler renumbers the GPUs of each job."""
    if description.type == "cpu":
        return "cpu"
    if "cl_nv_device_attribute_query" in device.extensions:
        return f"pci-{device.pci_domain_id_nv}-{device.pci_bus_id_nv}-{device.pci_slot_id_nv}"
    if "cl_amd_device_attribute_query" in device.extensions:
        return f"pci-{device.topology_amd.bus}-{device.topology_amd.device}"
    return f"{description.key}-{position}"
