// Which source a binary came from, for programs that keep binaries between their runs.
#pragma once

#include <memory>
#include <string>
#include <string_view>

#include "programs.hpp"

namespace interposer {

/// The user's cache folder of the application with this name. Empty if the user has no home.
std::string cache_folder(const char* application);

void remember_origin(std::string_view binary, const Build& build);

/// Null unless some process has remembered this binary.
std::shared_ptr<Build> origin_of(std::string_view binary);

/// PyOpenCL keeps the source beside each binary that it caches. Empty if this is none of them.
std::string source_in_pyopencl_cache(std::string_view binary);

}  // namespace interposer
