#include "driver_version.hpp"

#include <chrono>
#include <cstring>

#include "origins.hpp"
#include "programs.hpp"

namespace interposer {
namespace {

/// It lives among the origins. If they are deleted, a new mark has everything built again.
const std::string& version_mark() {
  static const std::string& mark = *new std::string([]() -> std::string {
    const DiskCache origins = origins_cache();
    if (origins.read("mark").empty()) {
      const auto now = std::chrono::system_clock::now().time_since_epoch().count();
      origins.write("mark", {"-tunesmith-" + digest(std::to_string(now)).substr(0, 6)});
    }
    const DiskCache::Fields kept = origins.read("mark");
    return kept.empty() ? "-tunesmith" : kept[0];
  }());
  return mark;
}

cl_int get_marked_device_info(cl_device_id device, cl_uint what, size_t room, void* answer,
                              size_t* size) {
  const cl_int code = clGetDeviceInfo(device, what, room, answer, size);
  if (what != CL_DRIVER_VERSION || code != CL_SUCCESS) return code;
  const std::string& mark = version_mark();
  if (char* const text = static_cast<char*>(answer)) {
    const size_t length = strnlen(text, room);
    if (length + mark.size() >= room) return code;  // a buffer that only the true version fits
    std::memcpy(text + length, mark.c_str(), mark.size() + 1);
  }
  if (size) *size += mark.size();
  return code;
}

std::string saved_key(std::string_view program_key) { return "saved " + std::string(program_key); }

cl_int note_saved_binaries(cl_program program, cl_uint what, size_t room, void* answer,
                           size_t* size) {
  if (what == CL_PROGRAM_BINARIES && answer) {
    const std::shared_ptr<const Build> build = build_of(program);
    if (!build->key.empty() && !build->is_cached_with_source) {
      origins_cache().write(saved_key(build->key), {version_mark()});
    }
  }
  return clGetProgramInfo(program, what, room, answer, size);
}

bool is_true_version_wanted() {
  const char* const wanted = std::getenv("TUNESMITH_TRUE_DRIVER_VERSION");
  return wanted && *wanted == '1';
}

}  // namespace

void add_version_mark(Hooks& hooks) {
  if (is_true_version_wanted()) return;
  hooks.add<clGetDeviceInfo>(get_marked_device_info);
  // OpenCV deletes the binaries of every other driver version from its cache.
  setenv("OPENCV_OPENCL_CACHE_CLEANUP", "0", 0);
  if (const std::string cache = cache_folder("tunesmith"); !cache.empty()) {
    setenv("OPENCV_OPENCL_CACHE_DIR", (cache + "/opencv").c_str(), 0);
  }
}

void mark_driver_version(Hooks& hooks) {
  add_version_mark(hooks);
  if (!is_true_version_wanted()) hooks.add<clGetProgramInfo>(note_saved_binaries);
}

bool was_saved_under_mark(std::string_view program_key) {
  return !origins_cache().read(saved_key(program_key)).empty();
}

}  // namespace interposer
