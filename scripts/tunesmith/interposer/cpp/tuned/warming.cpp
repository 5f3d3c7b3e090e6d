// Fill the cache of binaries after tuning, so that a program's first run need not compile.
#include <vector>

#include "variants.hpp"

namespace interposer {
namespace {

std::vector<cl_device_id> every_device() {
  constexpr cl_uint most = 64;
  cl_platform_id platforms[most];
  cl_uint platform_count = 0;
  clGetPlatformIDs(most, platforms, &platform_count);
  std::vector<cl_device_id> all;
  for (cl_uint i = 0; i < std::min(platform_count, most); ++i) {
    cl_device_id devices[most];
    cl_uint count = 0;
    clGetDeviceIDs(platforms[i], CL_DEVICE_TYPE_ALL, most, devices, &count);
    all.insert(all.end(), devices, devices + std::min(count, most));
  }
  return all;
}

}  // namespace

/// Builds one of `shards` parts for this machine's devices, and returns how many kernels that is.
extern "C" int tunesmith_warm_cache(unsigned shard, unsigned shards) {
  int built = 0;
  for (const cl_device_id id : every_device()) {
    ProgramNotes notes;
    try {
      const ProgramNotes::Target target{id, project::describe(id).device()};
      for (const auto& each : project::all_recordings) plan_variants(notes, each, target);
    } catch (const project::Error&) {
      continue;
    }
    if (shard >= notes.variants.size()) continue;
    const project::ContextHandle context(
        clCreateContext(nullptr, 1, &id, nullptr, nullptr, nullptr));
    for (std::size_t i = shard; context.get() && i < notes.variants.size(); i += shards) {
      build_variant(notes.variants[i], context.get());
      // Now from the binary. Where that is intermediate code, the driver caches its translation.
      build_variant(notes.variants[i], context.get());
      built += notes.variants[i].kernel.get() != nullptr;
    }
  }
  return built;
}

}  // namespace interposer
