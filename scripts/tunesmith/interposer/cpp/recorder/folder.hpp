// This process's share of the recording: its log and counters, and the contents that it stores.
#pragma once

#include <cstdint>
#include <filesystem>
#include <string>
#include <vector>

#include "observer/process_files.hpp"

namespace interposer {

inline const char* recording_path() { return std::getenv("TUNESMITH_RECORDING"); }

class RecordingFolder {
 public:
  /// The one that TUNESMITH_RECORDING names. Null if there is none, or it cannot be written.
  static RecordingFolder* instance();

  ProcessFiles& files;
  const std::uint64_t limit;  // on the bytes of all contents

  /// Stores all of the contents under their digests, or else none of them, and says why not.
  const char* store(const std::vector<std::string>& contents, std::uint64_t most_bytes,
                    std::vector<std::string>& digests) const;

  /// A program's text is stored even past the limit. It returns the digest.
  std::string store_text(const std::string& text) const;

  static constexpr const char* past_limit = "its inputs would pass the limit on disk (--max-gib)";

 private:
  RecordingFolder(ProcessFiles& own, std::uint64_t most_bytes, std::filesystem::path data)
      : files(own), limit(most_bytes), data_(std::move(data)) {}

  /// Other processes see all of the file or none.
  bool write_contents(const std::string& name, const std::string& contents) const;

  std::filesystem::path data_;
};

}  // namespace interposer
