#pragma once

#include <cstddef>
#include <string>

#include "device.hpp"
#include "opencl.hpp"

namespace tunesmith {

/// What a driver says about a device. Change it to see what another device would get.
struct Description {
  DeviceType type = DeviceType::other;
  std::string vendor, architecture, name, driver, platform, extensions;
  Limits limits{};

  Device device() const {
    return Device({type, vendor, architecture, name}, limits, extensions, driver);
  }
};

inline Description describe(cl_device_id id) {
  using namespace detail;
  // From cl_nv_device_attribute_query and cl_amd_device_attribute_query.
  constexpr cl_device_info nvidia_major = 0x4000, nvidia_minor = 0x4001, amd_board_name = 0x4038;
  const auto text = [id](cl_device_info name) { return info_text(clGetDeviceInfo, id, name); };
  const auto type = info<cl_device_type>(clGetDeviceInfo, id, CL_DEVICE_TYPE);
  const auto platform = info<cl_platform_id>(clGetDeviceInfo, id, CL_DEVICE_PLATFORM);

  Description it;
  it.type = type & CL_DEVICE_TYPE_GPU           ? DeviceType::gpu
            : type & CL_DEVICE_TYPE_CPU         ? DeviceType::cpu
            : type & CL_DEVICE_TYPE_ACCELERATOR ? DeviceType::accelerator
                                                : DeviceType::other;
  it.vendor = std::string(respell(text(CL_DEVICE_VENDOR), vendor_spellings));
  it.name = text(CL_DEVICE_NAME);
  it.driver = text(CL_DRIVER_VERSION);
  it.platform = info_text(clGetPlatformInfo, platform, CL_PLATFORM_NAME);
  it.extensions = text(CL_DEVICE_EXTENSIONS);
  if (it.type == DeviceType::cpu) {
    it.architecture = it.platform;
  } else if (has_word(it.extensions, "cl_nv_device_attribute_query")) {
    it.architecture = "SM" + std::to_string(info<cl_uint>(clGetDeviceInfo, id, nvidia_major)) +
                      "." + std::to_string(info<cl_uint>(clGetDeviceInfo, id, nvidia_minor));
  } else if (has_word(it.extensions, "cl_amd_device_attribute_query")) {
    it.architecture = it.name;
    if (const std::string board = text(amd_board_name); !board.empty()) it.name = board;
  } else if (it.vendor == "Qualcomm") {
    it.architecture = text(CL_DEVICE_OPENCL_C_VERSION);
  }

  auto items = info_list<std::size_t>(clGetDeviceInfo, id, CL_DEVICE_MAX_WORK_ITEM_SIZES);
  items.resize(3, 1);
  it.limits = {info<std::size_t>(clGetDeviceInfo, id, CL_DEVICE_MAX_WORK_GROUP_SIZE),
               {items[0], items[1], items[2]},
               info<cl_ulong>(clGetDeviceInfo, id, CL_DEVICE_LOCAL_MEM_SIZE),
               info<cl_uint>(clGetDeviceInfo, id, CL_DEVICE_MAX_COMPUTE_UNITS),
               info<cl_ulong>(clGetDeviceInfo, id, CL_DEVICE_MAX_MEM_ALLOC_SIZE),
               info<cl_ulong>(clGetDeviceInfo, id, CL_DEVICE_GLOBAL_MEM_SIZE)};
  // OpenCL 2 demands them, and OpenCL 3 has a query, which older drivers refuse.
  constexpr cl_device_info non_uniform_support = 0x1065;
  cl_uint non_uniform = 0;
  clGetDeviceInfo(id, non_uniform_support, sizeof non_uniform, &non_uniform, nullptr);
  it.limits.non_uniform = non_uniform || starts_with(text(CL_DEVICE_VERSION), "OpenCL 2.");
  return it;
}

}  // namespace tunesmith
