// A folder of entries in the user's cache: private, bounded, and proof against damage.
#pragma once

#include <dirent.h>
#include <fcntl.h>
#include <sys/resource.h>
#include <sys/stat.h>
#include <unistd.h>

#include <algorithm>
#include <atomic>
#include <cstdlib>
#include <ctime>
#include <string>
#include <string_view>
#include <tuple>
#include <vector>

#include "digest.hpp"

namespace interposer {

/// The user's cache folder of the application with this name. Empty if the user has no home.
inline std::string cache_folder(const std::string& application) {
  const char *cache = std::getenv("XDG_CACHE_HOME"), *home = std::getenv("HOME");
  if (cache && *cache) return cache + ('/' + application);
  return home && *home ? home + ("/.cache/" + application) : std::string();
}

/// A file is named by its key's digest. It holds the whole key and then the fields, each as its
/// length, a colon and its bytes, and ends with a digest of all that.
class DiskCache {
 public:
  using Fields = std::vector<std::string>;

  /// The name carries the version of the fields' layout.
  DiskCache(const char* name, std::uint64_t most_bytes)
      : folder_(cache_folder("tunesmith")), most_bytes_(most_bytes) {
    if (!folder_.empty()) (folder_ += '/') += name;
  }

  bool has(std::string_view key) const { return access(path_of(key).c_str(), R_OK) == 0; }

  /// Empty if the entry is absent, damaged, or not this user's own.
  Fields read(std::string_view key) const {
    const std::string content = own_file(path_of(key));
    if (content.size() < digest_length) return {};
    std::string_view rest(content.data(), content.size() - digest_length);
    if (content.compare(rest.size(), digest_length, digest(rest)) != 0) return {};
    Fields fields;
    while (!rest.empty()) {
      const std::size_t colon = rest.find(':'), length = std::strtoull(rest.data(), nullptr, 10);
      if (colon == rest.npos || length >= rest.size() - colon) return {};
      fields.emplace_back(rest.substr(colon + 1, length));
      rest.remove_prefix(colon + 1 + length);
    }
    if (fields.empty() || fields[0] != key) return {};
    fields.erase(fields.begin());
    return fields;
  }

  /// A failure only costs a later run its speed, so it is not reported.
  void write(std::string_view key, const Fields& fields) const {
    std::string content;
    const auto append = [&](std::string_view it) {
      (content += std::to_string(it.size()) + ':') += it;
    };
    append(key);
    for (const std::string& each : fields) append(each);
    content += digest(content);
    rlimit limit{};  // a write past it would end the program with SIGXFSZ
    getrlimit(RLIMIT_FSIZE, &limit);
    if (folder_.empty() ||
        content.size() > std::min<std::uint64_t>(limit.rlim_cur, most_bytes_ / 2)) {
      return;
    }
    for (std::size_t end = 0; end != folder_.npos;) {
      mkdir(folder_.substr(0, end = folder_.find('/', end + 1)).c_str(), 0700);
    }
    std::string draft = folder_ + "/draft-XXXXXX";
    const int file = mkostemp(draft.data(), O_CLOEXEC);  // only its owner can read it
    if (file < 0) return;
    const bool is_whole = ::write(file, content.data(), content.size()) == ssize_t(content.size());
    close(file);
    if (!is_whole || rename(draft.c_str(), path_of(key).c_str()) != 0) unlink(draft.c_str());
    // Listing a full folder takes milliseconds. The digest picks the writes that do it, so that
    // on average it happens once for each 32nd of the limit, in however many processes.
    const auto lot = std::strtoull(content.c_str() + content.size() - 8, nullptr, 16);
    if (lot % (most_bytes_ / 32) < content.size()) drop_least_used();
  }

 private:
  static constexpr std::size_t digest_length = 32;

  std::string path_of(std::string_view key) const {
    return folder_.empty() ? folder_ : folder_ + '/' + digest(key);
  }

  /// Entries hold code, so nobody else may have been able to write it. It is marked as used.
  std::string own_file(const std::string& path) const {
    const int file = open(path.c_str(), O_RDONLY | O_CLOEXEC | O_NONBLOCK);
    if (file < 0) return {};
    std::string content;
    struct stat status;
    if (fstat(file, &status) == 0 && status.st_uid == geteuid() && !(status.st_mode & 022) &&
        std::uint64_t(status.st_size) <= most_bytes_) {
      content.resize(status.st_size);
      if (::read(file, content.data(), content.size()) != status.st_size) content.clear();
      timespec times[2] = {{0, UTIME_OMIT}, {}};
      clock_gettime(CLOCK_REALTIME, &times[1]);  // a file system's own clock is coarse
      futimens(file, times);
    }
    close(file);
    return content;
  }

  /// Down to three quarters of the limit, which leaves room for the writes until the next time.
  void drop_least_used() const {
    DIR* const listing = opendir(folder_.c_str());
    if (!listing) return;
    std::vector<std::tuple<std::int64_t, std::uint64_t, std::string>> files;
    std::uint64_t bytes = 0;
    while (const dirent* const each = readdir(listing)) {
      struct stat status;
      if (fstatat(dirfd(listing), each->d_name, &status, 0) || !S_ISREG(status.st_mode)) continue;
      const std::int64_t used = status.st_mtim.tv_sec * 1000000000LL + status.st_mtim.tv_nsec;
      files.emplace_back(used, status.st_size, each->d_name);
      bytes += status.st_size;
    }
    std::sort(files.begin(), files.end());
    for (const auto& [used, size, name] : files) {
      if (bytes <= most_bytes_ / 4 * 3) break;
      unlinkat(dirfd(listing), name.c_str(), 0);
      bytes -= size;
    }
    closedir(listing);
  }

  std::string folder_;
  std::uint64_t most_bytes_;
};

}  // namespace interposer
