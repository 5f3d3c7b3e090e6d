// A log and counters of this process, which are up to date however it ends.
// record/process_files.py reads them.
#pragma once

#include <atomic>
#include <cstdint>
#include <filesystem>
#include <optional>
#include <string_view>

#include "json.hpp"

namespace interposer {

struct Counters {
  std::atomic<std::uint64_t> launches, timed, nanoseconds, quickest;

  void add_time(std::uint64_t duration) {
    nanoseconds += duration;
    if (timed++ == 0 || duration < quickest) quickest = duration;
  }
};

/// Files are open only briefly, since programs may close descriptors that they do not know.
struct OpenFile {
  /// One that it creates is private to the user.
  OpenFile(const std::filesystem::path& path, int flags);
  OpenFile(const OpenFile&) = delete;
  ~OpenFile();

  /// All of the bytes or none, and never past the limit on a file's size.
  bool append(std::string_view bytes) const;

  const int descriptor;
};

/// A write past this would end the program with SIGXFSZ.
std::uint64_t file_size_limit();

class ProcessFiles {
 public:
  /// Null if they cannot be written. They are never destroyed.
  static ProcessFiles* create(const std::filesystem::path& folder);

  void append(const JsonObject& line) const;

  /// Nothing once all are taken.
  std::optional<std::size_t> take_slot();
  Counters& counters(std::size_t slot) const { return counters_[slot]; }

 private:
  std::filesystem::path log_;
  Counters* counters_ = nullptr;  // in a mapped file
  std::size_t slots_ = 0;
  std::atomic<std::size_t> taken_{0};
};

}  // namespace interposer
