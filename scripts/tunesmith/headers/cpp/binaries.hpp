#pragma once

#include <cstddef>
#include <filesystem>
#include <optional>
#include <string>
#include <string_view>
#include <vector>

#include "checksum.hpp"
#include "description.hpp"
#include "files.hpp"
#include "opencl.hpp"

namespace tunesmith {

namespace detail {

/// Whether a build may read other files, whose edits no key would show.
inline bool includes_files(std::string_view source, std::string_view options) {
  for (auto at = source.find('#'); at != std::string_view::npos; at = source.find('#', at + 1)) {
    const std::size_t word = source.find_first_not_of(" \t", at + 1);
    if (word != std::string_view::npos && source.substr(word, 7) == "include") return true;
  }
  return options.find("-include") != std::string_view::npos;
}

/// One program's file: its whole key, the binary's checksum, and the binary.
class BinaryFile {
 public:
  BinaryFile(const std::filesystem::path& folder, cl_device_id device, std::string_view source,
             std::string_view options)
      : device_(device) {
    const Description it = describe(device);
    const auto platform = info<cl_platform_id>(clGetDeviceInfo, device, CL_DEVICE_PLATFORM);
    for (const std::string& part :
         {it.platform, info_text(clGetPlatformInfo, platform, CL_PLATFORM_VERSION), it.vendor,
          it.architecture, it.name, info_text(clGetDeviceInfo, device, CL_DEVICE_VERSION),
          it.driver, std::string(options), std::string(source)}) {
      key_ += std::to_string(part.size()) + ':' + part + '\n';
    }
    path_ = folder / (checksum(key_) + ".bin");
  }

  /// Empty if the file is absent, damaged or refused by the driver.
  ProgramHandle load(cl_context context, const std::string& options) const {
    const std::optional<std::string> file = read_file(path_, most_bytes);
    const std::size_t start = key_.size() + 16;
    if (!file || file->size() <= start || file->compare(0, key_.size(), key_) != 0) return {};
    // Drivers trust a binary, and may crash on a damaged one.
    const std::string_view binary = std::string_view(*file).substr(start);
    if (file->compare(key_.size(), 16, checksum(binary)) != 0) return {};
    const std::size_t size = binary.size();
    const auto* bytes = reinterpret_cast<const unsigned char*>(binary.data());
    cl_int code;
    ProgramHandle program(
        clCreateProgramWithBinary(context, 1, &device_, &size, &bytes, nullptr, &code));
    if (code != CL_SUCCESS) return {};
    code = clBuildProgram(program.get(), 1, &device_, options.c_str(), nullptr, nullptr);
    return code == CL_SUCCESS ? program : ProgramHandle();
  }

  /// A failure here only costs the next start its speed, so it is not reported.
  void store(cl_program program) const {
    try {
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
        if (devices[i] != device_ || binaries[i].empty()) continue;
        replace_file(path_, key_ + checksum(binaries[i]) + binaries[i]);
      }
    } catch (const Error&) {
    }
  }

 private:
  static constexpr std::size_t most_bytes = std::size_t{1} << 28;

  cl_device_id device_;
  std::string key_ = "tunesmith binary 1\n";
  std::filesystem::path path_;
};

}  // namespace detail

}  // namespace tunesmith
