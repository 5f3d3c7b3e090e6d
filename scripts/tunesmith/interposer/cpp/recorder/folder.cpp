#include "folder.hpp"

#include <fcntl.h>
#include <sys/file.h>
#include <sys/mman.h>
#include <unistd.h>

#include <cstdlib>
#include <map>
#include <random>

#include "tracking/digest.hpp"
#include "files.hpp"

namespace interposer {
namespace {

/// Files are open only briefly, since programs may close descriptors that they do not know.
struct OpenFile {
  OpenFile(const std::filesystem::path& path, int flags)
      : descriptor(open(path.c_str(), flags | O_CLOEXEC, 0666)) {}
  OpenFile(const OpenFile&) = delete;
  ~OpenFile() {
    if (descriptor >= 0) close(descriptor);
  }

  const int descriptor;
};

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
    const char* const path = std::getenv("TUNESMITH_RECORDING");
    const char* const limit = std::getenv("TUNESMITH_RECORDING_BYTES");
    if (!path || !limit) return nullptr;
    const std::string name =
        std::to_string(getpid()) + '-' + std::to_string(std::random_device()());
    const std::filesystem::path root = path, processes = root / "processes";
    const OpenFile file(processes / (name + ".counts"), O_RDWR | O_CREAT | O_EXCL);
    constexpr std::size_t bytes = slots * sizeof(Counters);
    // Without the blocks, a full disk would end the program with SIGBUS.
    if (posix_fallocate(file.descriptor, 0, bytes) != 0) return nullptr;
    void* const map = mmap(nullptr, bytes, PROT_READ | PROT_WRITE, MAP_SHARED, file.descriptor, 0);
    if (map == MAP_FAILED) return nullptr;
    auto* const folder = new RecordingFolder;
    folder->data_ = root / "data";
    folder->log_ = processes / (name + ".jsonl");
    folder->limit_ = std::strtoull(limit, nullptr, 10);
    folder->counters_ = static_cast<Counters*>(map);
    return folder;
  }();
  return only;
}

void RecordingFolder::append(const JsonObject& line) const {
  const std::string text = line.str() + '\n';
  const OpenFile file(log_, O_WRONLY | O_CREAT | O_APPEND);
  const off_t before = lseek(file.descriptor, 0, SEEK_END);
  const ssize_t written = write(file.descriptor, text.data(), text.size());
  // On a full disk, half a line would spoil the next one.
  if (written > 0 && static_cast<std::size_t>(written) < text.size()) {
    [[maybe_unused]] const int ignored = ftruncate(file.descriptor, before);
  }
}

std::optional<std::size_t> RecordingFolder::take_slot() {
  const std::size_t slot = taken_++;
  return slot < slots ? std::optional(slot) : std::nullopt;
}

const char* RecordingFolder::store(const std::vector<std::string>& contents, std::uint64_t limit,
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
  const char* failure = bytes > 0 && bytes_in(data_) + bytes > limit ? past_limit : nullptr;
  for (const auto& [name, each] : missing) {
    if (!failure && !tunesmith::detail::replace_file(data_ / name, *each)) {
      failure = "its inputs could not be written";
    }
  }
  flock(lock.descriptor, LOCK_UN);  // a child that was forked meanwhile has the descriptor too
  return failure;
}

std::string RecordingFolder::store_text(const std::string& text) const {
  const std::string name = digest(text);
  tunesmith::detail::replace_file(data_ / name, text);
  return name;
}

}  // namespace interposer
