#pragma once

#include <cstddef>
#include <string>
#include <string_view>
#include <vector>

#include "handles.hpp"

namespace tunesmith {

namespace detail {

/// Names a build by its device, driver, options and source.
inline std::string build_key(cl_device_id device, std::string_view source,
                             std::string_view options) {
  const auto platform = info<cl_platform_id>(clGetDeviceInfo, device, CL_DEVICE_PLATFORM);
  std::string key;
  const auto add = [&](std::string_view part) {
    ((key += std::to_string(part.size()) + ':') += part) += '\n';
  };
  for (const int name : {CL_PLATFORM_NAME, CL_PLATFORM_VERSION}) {
    add(info_text(clGetPlatformInfo, platform, name));
  }
  for (const int name : {CL_DEVICE_VENDOR, CL_DEVICE_NAME, CL_DEVICE_VERSION, CL_DRIVER_VERSION,
                         CL_DEVICE_EXTENSIONS}) {
    add(info_text(clGetDeviceInfo, device, name));
  }
  add(options);
  add(source);
  return key;
}

/// Empty if the driver has none for this device.
inline std::string binary_for(cl_program program, cl_device_id device) {
  const auto devices = info_list<cl_device_id>(clGetProgramInfo, program, CL_PROGRAM_DEVICES);
  const auto sizes = info_list<std::size_t>(clGetProgramInfo, program, CL_PROGRAM_BINARY_SIZES);
  std::vector<std::string> binaries;
  std::vector<char*> targets;
  for (std::size_t size : sizes) binaries.emplace_back(size, '\0');
  for (std::string& binary : binaries) targets.push_back(binary.data());
  check(clGetProgramInfo(program, CL_PROGRAM_BINARIES, targets.size() * sizeof(char*),
                         targets.data(), nullptr),
        "clGetProgramInfo");
  for (std::size_t i = 0; i < devices.size() && i < binaries.size(); ++i) {
    if (devices[i] == device) return std::move(binaries[i]);
  }
  return {};
}

/// Empty if the driver refuses it. Drivers trust a binary, and may crash on a damaged one.
inline ProgramHandle built_from_binary(cl_context context, cl_device_id device,
                                       std::string_view binary, const char* options) {
  const std::size_t size = binary.size();
  const auto* bytes = reinterpret_cast<const unsigned char*>(binary.data());
  cl_int code;
  ProgramHandle program(
      clCreateProgramWithBinary(context, 1, &device, &size, &bytes, nullptr, &code));
  if (code != CL_SUCCESS) return {};
  code = clBuildProgram(program.get(), 1, &device, options, nullptr, nullptr);
  return code == CL_SUCCESS ? program : ProgramHandle();
}

/// Whether a build may read other files, whose edits no key would show.
inline bool includes_files(std::string_view source, std::string_view options) {
  for (auto at = source.find('#'); at != std::string_view::npos; at = source.find('#', at + 1)) {
    const std::size_t word = source.find_first_not_of(" \t", at + 1);
    if (word != std::string_view::npos && source.substr(word, 7) == "include") return true;
  }
  return options.find("-include") != std::string_view::npos;
}

}  // namespace detail

}  // namespace tunesmith
