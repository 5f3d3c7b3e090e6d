// Fill the cache of binaries after tuning, so that a program's first run need not compile.
#include <algorithm>
#include <map>
#include <set>
#include <vector>

#include "variants.hpp"

namespace interposer {
namespace {

/// A loader may list one driver twice.
std::set<cl_device_id> every_device() {
  constexpr cl_uint most = 64;
  cl_platform_id platforms[most];
  cl_uint platform_count = 0;
  clGetPlatformIDs(most, platforms, &platform_count);
  std::set<cl_device_id> all;
  for (cl_uint i = 0; i < std::min(platform_count, most); ++i) {
    cl_device_id devices[most];
    cl_uint count = 0;
    clGetDeviceIDs(platforms[i], CL_DEVICE_TYPE_ALL, most, devices, &count);
    all.insert(devices, devices + std::min(count, most));
  }
  return all;
}

/// Ranks an entry by how many launches it can serve.
int generality(const project::Choice& choice) {
  const auto has = [&](const char* name) { return choice.parameter(name).value_or(0) != 0; };
  const auto label = choice.parameter_text("REPLACEMENT");
  if (!std::string_view(label).empty() && std::string_view(label) != "0") return 1;
  if (has("RW_CONSTANTS")) return 2;
  return has("RW_PAD") || (choice.serves_any_launch() && !has("LOCAL_X")) ? 4 : 3;
}

/// For each tuned size: the best entry, and each later one that is more general than all before.
void plan(const project::Kernel& kernel, const Target& target,
          std::vector<project::Choice>& planned) {
  std::map<std::uint32_t, int> reached;  // by size
  project::for_each_entry(kernel, target.device, [&](const project::Choice& choice) {
    if (!is_trusted(choice) || generality(choice) <= reached[choice.size_index]) return;
    reached[choice.size_index] = generality(choice);
    const auto is_same = [&](const project::Choice& each) {
      return each.kernel == choice.kernel && each.program == choice.program;
    };
    if (choice.program && std::none_of(planned.begin(), planned.end(), is_same)) {
      planned.push_back(choice);
    }
  });
}

int warm(const Target& target, unsigned shard, unsigned shards) {
  std::vector<project::Choice> planned;
  for (const auto& each : project::all_recordings) plan(*each.kernel, target, planned);
  if (shard >= planned.size()) return 0;
  const project::ContextHandle context(
      clCreateContext(nullptr, 1, &target.id, nullptr, nullptr, nullptr));
  int built = 0;
  for (std::size_t i = shard; context.get() && i < planned.size(); i += shards) {
    Variant(planned[i], target).load(context.get());
    // Now from the binary. Where that is intermediate code, the driver caches its translation.
    Variant again(planned[i], target);
    again.load(context.get());
    built += again.kernel.get() != nullptr;
  }
  return built;
}

}  // namespace

/// Builds one of `shards` parts for this machine's devices, and returns how many kernels that is.
extern "C" int tunesmith_warm_cache(unsigned shard, unsigned shards) {
  int built = 0;
  for (const cl_device_id id : every_device()) {
    try {
      built += warm(Target(id), shard, shards);
    } catch (const std::runtime_error&) {  // a device that does not answer
    }
  }
  return built;
}

}  // namespace interposer
