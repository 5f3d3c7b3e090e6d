#include "origins.hpp"

#include <link.h>

#include <cstring>
#include <filesystem>
#include <map>

#include "digest.hpp"
#include "files.hpp"

namespace interposer {
namespace {

namespace fs = std::filesystem;
using tunesmith::detail::read_file;

constexpr std::size_t most_origin_bytes = std::size_t{1} << 26;

template <class Visit>
void for_each_entry(const fs::path& folder, Visit visit) {
  std::error_code error;
  for (fs::directory_iterator each(folder, error), end; each != end; each.increment(error)) {
    visit(each->path());
  }
}

bool has_pyopencl() {
  const auto is_its_module = [](dl_phdr_info* library, size_t, void*) -> int {
    return std::strstr(library->dlpi_name, "/pyopencl/") != nullptr;
  };
  return dl_iterate_phdr(is_its_module, nullptr);
}

}  // namespace

void remember_origin(std::string_view binary, const Build& build) {
  const DiskCache::Fields fields{build.key, build.source, build.options,
                                 build.joins_units ? "joined" : ""};
  origins_cache().write(digest(binary), fields);
}

std::shared_ptr<Build> origin_of(std::string_view binary) {
  const DiskCache::Fields fields = origins_cache().read(digest(binary));
  if (fields.size() != 4) return nullptr;
  const auto build = std::make_shared<Build>();
  build->key = fields[0];
  build->source = fields[1];
  build->options = fields[2];
  build->joins_units = !fields[3].empty();
  return build;
}

std::string source_in_pyopencl_cache(std::string_view binary) {
  if (!has_pyopencl()) return {};  // its cache may take long to list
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
