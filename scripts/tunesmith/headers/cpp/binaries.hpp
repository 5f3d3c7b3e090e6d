#pragma once

#include <cstddef>
#include <filesystem>
#include <optional>
#include <string>
#include <string_view>

#include "checksum.hpp"
#include "files.hpp"
#include "program_binaries.hpp"

namespace tunesmith {

namespace detail {

/// One program's file: its whole key, the binary's checksum, and the binary.
class BinaryFile {
 public:
  BinaryFile(const std::filesystem::path& folder, cl_device_id device, std::string_view source,
             std::string_view options)
      : device_(device),
        key_("tunesmith binary 2\n" + build_key(device, source, options)),
        path_(folder / (checksum(key_) + ".bin")) {}

  /// Empty if the file is absent, damaged or refused by the driver.
  ProgramHandle load(cl_context context, const std::string& options) const {
    const std::optional<std::string> file = read_file(path_, most_bytes);
    const std::size_t start = key_.size() + 16;
    if (!file || file->size() <= start || file->compare(0, key_.size(), key_) != 0) return {};
    const std::string_view binary = std::string_view(*file).substr(start);
    if (file->compare(key_.size(), 16, checksum(binary)) != 0) return {};
    return built_from_binary(context, device_, binary, options.c_str());
  }

  /// A failure here only costs the next start its speed, so it is not reported.
  void store(cl_program program) const {
    try {
      const std::string binary = binary_for(program, device_);
      if (!binary.empty()) replace_file(path_, key_ + checksum(binary) + binary);
    } catch (const Error&) {
    }
  }

 private:
  static constexpr std::size_t most_bytes = std::size_t{1} << 28;

  cl_device_id device_;
  std::string key_;
  std::filesystem::path path_;
};

}  // namespace detail

}  // namespace tunesmith
