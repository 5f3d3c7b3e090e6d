// Which source a binary came from, for programs that keep binaries between their runs.
#pragma once

#include <memory>
#include <string>
#include <string_view>

#include "disk_cache.hpp"
#include "programs.hpp"

namespace interposer {

inline DiskCache origins_cache() { return {"origins-2", std::uint64_t{256} << 20}; }

void remember_origin(std::string_view binary, const Build& build);

/// Null unless some process has remembered this binary.
std::shared_ptr<Build> origin_of(std::string_view binary);

/// Whether PyOpenCL means to cache the text's binary.
inline bool is_pyopencls(std::string_view source) {
  return source.find("pyopencl_defeat_cache_") != source.npos;
}

/// PyOpenCL keeps the source beside each binary that it caches. Empty if this is none of them.
std::string source_in_pyopencl_cache(std::string_view binary);

}  // namespace interposer
