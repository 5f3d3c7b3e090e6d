// This process's files in the recording. process_logs.py reads them.
#pragma once

#include <atomic>
#include <cstdint>
#include <filesystem>
#include <optional>
#include <string>
#include <vector>

#include "json.hpp"

namespace interposer {

/// Of one class of launches. They lie in a mapped file, which a crash leaves up to date.
struct Counters {
  std::atomic<std::uint64_t> launches, timed, nanoseconds, quickest;
};

class RecordingFolder {
 public:
  /// The one that TUNESMITH_RECORDING names. Null if there is none, or it cannot be written.
  static RecordingFolder* instance();

  void append(const JsonObject& line) const;

  /// Nothing once all are taken.
  std::optional<std::size_t> take_slot();
  Counters& counters(std::size_t slot) const { return counters_[slot]; }

  /// Half is kept for first snapshots, or early kernels would leave no room for later ones.
  std::uint64_t limit(bool is_kernels_first) const {
    return is_kernels_first ? limit_ : limit_ / 2;
  }

  /// Stores all of the contents under their digests, or else none of them, and says why not.
  const char* store(const std::vector<std::string>& contents, std::uint64_t limit,
                    std::vector<std::string>& digests) const;

  /// A program's text is stored even past the limit. It returns the digest.
  std::string store_text(const std::string& text) const;

  static constexpr const char* past_limit = "its inputs would pass the limit on disk (--max-gib)";

 private:
  static constexpr std::size_t slots = 16384;

  std::filesystem::path data_, log_;
  std::uint64_t limit_ = 0;
  Counters* counters_ = nullptr;
  std::atomic<std::size_t> taken_{0};
};

}  // namespace interposer
