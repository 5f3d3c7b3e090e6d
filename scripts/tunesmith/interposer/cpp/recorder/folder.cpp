#include "folder.hpp"

#include <fcntl.h>
#include <sys/file.h>
#include <unistd.h>

#include <cstdlib>
#include <map>
#include <random>

#include "tracking/digest.hpp"

namespace interposer {
namespace {

std::uint64_t bytes_in(const std::filesystem::path& folder) {
  std::uint64_t sum = 0;
  std::error_code error, vanished;
  std::filesystem::directory_iterator each(folder, error), end;
  for (; each != end; each.increment(error)) {
    const std::uint64_t size = each->file_size(vanished);
    sum += vanished ? 0 : size;
  }
  return sum;
}

}  // namespace

RecordingFolder* RecordingFolder::instance() {
  static RecordingFolder* const only = []() -> RecordingFolder* {
    const char* const limit = std::getenv("TUNESMITH_RECORDING_BYTES");
    if (!recording_path() || !limit) return nullptr;
    const std::filesystem::path root = recording_path();
    ProcessFiles* const files = ProcessFiles::create(root / "processes");
    if (!files) return nullptr;
    return new RecordingFolder(*files, std::strtoull(limit, nullptr, 10), root / "data");
  }();
  return only;
}

bool RecordingFolder::write_contents(const std::string& name, const std::string& contents) const {
  const std::filesystem::path draft = data_ / (name + '.' + std::to_string(std::random_device()()));
  if (OpenFile(draft, O_WRONLY | O_CREAT | O_EXCL).append(contents) &&
      rename(draft.c_str(), (data_ / name).c_str()) == 0) {
    return true;
  }
  unlink(draft.c_str());
  return false;
}

const char* RecordingFolder::store(const std::vector<std::string>& contents,
                                   std::uint64_t most_bytes,
                                   std::vector<std::string>& digests) const {
  for (const std::string& each : contents) digests.push_back(digest(each));
  const OpenFile lock(data_, O_RDONLY | O_DIRECTORY);  // all processes share the limit
  flock(lock.descriptor, LOCK_EX);
  std::map<std::string, const std::string*> missing;
  std::uint64_t bytes = 0;
  for (std::size_t i = 0; i < contents.size(); ++i) {
    if (access((data_ / digests[i]).c_str(), F_OK) == 0) continue;
    if (missing.emplace(digests[i], &contents[i]).second) bytes += contents[i].size();
  }
  const char* failure = bytes > 0 && bytes_in(data_) + bytes > most_bytes ? past_limit : nullptr;
  for (const auto& [name, each] : missing) {
    if (each->size() > file_size_limit())
      failure = "its inputs pass the limit on a file's size (ulimit -f)";
  }
  for (const auto& [name, each] : missing) {
    if (!failure && !write_contents(name, *each)) {
      failure = "its inputs could not be written";
    }
  }
  flock(lock.descriptor, LOCK_UN);  // a child that was forked meanwhile has the descriptor too
  return failure;
}

std::string RecordingFolder::store_text(const std::string& text) const {
  const std::string name = digest(text);
  write_contents(name, text);
  return name;
}

}  // namespace interposer
