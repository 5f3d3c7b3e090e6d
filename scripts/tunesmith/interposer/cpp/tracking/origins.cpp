#include "origins.hpp"

#include <cstdlib>
#include <filesystem>
#include <map>

#include "digest.hpp"
#include "files.hpp"
#include "program_text.hpp"

namespace interposer {
namespace {

namespace fs = std::filesystem;
using tunesmith::detail::read_file;

constexpr std::size_t most_origin_bytes = std::size_t{1} << 26;

/// It holds the program's key, '+' if it joins units or else '=', its options, a NUL, its source.
fs::path origin_file(std::string_view binary) {
  const fs::path cache = cache_folder("tunesmith");
  return cache.empty() ? cache : cache / "origins-1" / digest(binary);
}

template <class Visit>
void for_each_entry(const fs::path& folder, Visit visit) {
  std::error_code error;
  for (fs::directory_iterator each(folder, error), end; each != end; each.increment(error)) {
    visit(each->path());
  }
}

}  // namespace

std::string cache_folder(const char* application) {
  const char *cache = std::getenv("XDG_CACHE_HOME"), *home = std::getenv("HOME");
  if (cache && *cache) return fs::path(cache) / application;
  return home && *home ? fs::path(home) / ".cache" / application : fs::path();
}

void remember_origin(std::string_view binary, const Build& build) {
  const fs::path file = origin_file(binary);
  if (file.empty()) return;
  tunesmith::detail::replace_file(
      file, build.key + (build.joins_units ? '+' : '=') + build.options + '\0' + build.source);
}

std::shared_ptr<Build> origin_of(std::string_view binary) {
  const std::string file = read_file(origin_file(binary), most_origin_bytes).value_or("");
  const std::size_t mark = file.find_first_of("+="), end = file.find('\0');
  if (end == file.npos || mark > end) return nullptr;
  const tunesmith::detail::ProgramText text{file.substr(end + 1),
                                            file.substr(mark + 1, end - mark - 1)};
  if (text.key() != file.substr(0, mark)) return nullptr;
  return std::make_shared<Build>(
      Build{text.source, text.options, text.key(), nullptr, file[mark] == '+', nullptr});
}

std::string source_in_pyopencl_cache(std::string_view binary) {
  // Listed once: what this process adds later, it also remembers.
  static const auto& entries_by_size = *[] {
    auto* const found = new std::multimap<std::uintmax_t, fs::path>;
    for_each_entry(cache_folder("pyopencl"), [&](const fs::path& cache) {
      for_each_entry(cache, [&](const fs::path& entry) {
        std::error_code error;
        found->emplace(fs::file_size(entry / "binary", error), entry);
      });
    });
    return found;
  }();
  for (auto [each, end] = entries_by_size.equal_range(binary.size()); each != end; ++each) {
    if (read_file(each->second / "binary", binary.size()) != binary) continue;
    return read_file(each->second / "source.cl", most_origin_bytes).value_or("");
  }
  return {};
}

}  // namespace interposer
