#pragma once

#include <cstddef>
#include <cstdint>
#include <filesystem>
#include <fstream>
#include <optional>
#include <random>
#include <string>
#include <system_error>

namespace tunesmith {

namespace detail {

/// Nothing if it is no readable file of at most `most` bytes.
inline std::optional<std::string> read_file(const std::filesystem::path& path, std::size_t most) {
  std::error_code error;
  if (!std::filesystem::is_regular_file(path, error)) return std::nullopt;
  // The size is that of the open file, since another process may replace it at any time.
  std::ifstream file(path, std::ios::binary | std::ios::ate);
  const std::streamoff size = file.tellg();
  if (size < 0 || static_cast<std::uint64_t>(size) > most) return std::nullopt;
  std::string content(static_cast<std::size_t>(size), '\0');
  if (!file.seekg(0).read(content.data(), size)) return std::nullopt;
  return content;
}

/// Readers see the old file or the new one, whatever other processes do meanwhile.
inline bool replace_file(const std::filesystem::path& path, const std::string& content) {
  std::error_code error;
  if (path.has_parent_path()) std::filesystem::create_directories(path.parent_path(), error);
  std::random_device random;
  std::filesystem::path draft = path;
  draft += "." + std::to_string(random()) + "." + std::to_string(random());
  std::ofstream file(draft, std::ios::binary);
  file.write(content.data(), static_cast<std::streamsize>(content.size()));
  file.close();
  if (file) std::filesystem::rename(draft, path, error);
  const bool written = file && !error;
  if (!written) std::filesystem::remove(draft, error);
  return written;
}

}  // namespace detail

}  // namespace tunesmith
