#include "process_files.hpp"

#include <fcntl.h>
#include <sys/mman.h>
#include <sys/resource.h>
#include <unistd.h>

#include <algorithm>
#include <mutex>
#include <random>

namespace interposer {

OpenFile::OpenFile(const std::filesystem::path& path, int flags)
    : descriptor(open(path.c_str(), flags | O_CLOEXEC, 0600)) {}

OpenFile::~OpenFile() {
  if (descriptor >= 0) close(descriptor);
}

bool OpenFile::append(std::string_view bytes) const {
  const off_t before = lseek(descriptor, 0, SEEK_END);
  if (before < 0 || before + bytes.size() > file_size_limit()) return false;
  while (!bytes.empty()) {
    const ssize_t written = write(descriptor, bytes.data(), bytes.size());
    if (written < 0 && errno == EINTR) continue;
    if (written <= 0) {  // on a full disk, half a line would spoil the next one
      [[maybe_unused]] const int ignored = ftruncate(descriptor, before);
      return false;
    }
    bytes.remove_prefix(written);
  }
  return true;
}

std::uint64_t file_size_limit() {
  rlimit limit{};
  getrlimit(RLIMIT_FSIZE, &limit);
  return limit.rlim_cur;
}

ProcessFiles* ProcessFiles::create(const std::filesystem::path& folder) {
  constexpr std::uint64_t most_slots = 16384;
  const std::string name = std::to_string(getpid()) + '-' + std::to_string(std::random_device()());
  const OpenFile file(folder / (name + ".counts"), O_RDWR | O_CREAT | O_EXCL);
  const std::size_t slots = std::min(most_slots, file_size_limit() / sizeof(Counters));
  const std::size_t bytes = slots * sizeof(Counters);
  // Without the blocks, a full disk would end the program with SIGBUS.
  if (posix_fallocate(file.descriptor, 0, bytes) != 0) return nullptr;
  void* const map = mmap(nullptr, bytes, PROT_READ | PROT_WRITE, MAP_SHARED, file.descriptor, 0);
  if (map == MAP_FAILED) return nullptr;
  auto* const files = new ProcessFiles;
  files->log_ = folder / (name + ".jsonl");
  files->counters_ = static_cast<Counters*>(map);
  files->slots_ = slots;
  return files;
}

void ProcessFiles::append(const JsonObject& line) const {
  static std::mutex appending;
  const std::lock_guard lock(appending);
  OpenFile(log_, O_WRONLY | O_CREAT | O_APPEND).append(line.str() + '\n');
}

std::optional<std::size_t> ProcessFiles::take_slot() {
  const std::size_t slot = taken_++;
  return slot < slots_ ? std::optional(slot) : std::nullopt;
}

}  // namespace interposer
