// Fill the cache of binaries after tuning, so that a program's first run need not compile.
#include <algorithm>
#include <cstdlib>
#include <map>
#include <set>
#include <string>
#include <vector>

#include "variants.hpp"

namespace interposer {
namespace {

using project::detail::info;
using project::detail::info_text;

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

/// Ranks an entry by how many launches it can serve.
int generality(const project::Choice& choice) {
  const auto has = [&](const char* name) { return choice.parameter(name).value_or(0) != 0; };
  const auto label = choice.parameter_text("REPLACEMENT");
  if (!std::string_view(label).empty() && std::string_view(label) != "0") return 1;
  if (has("RW_CONSTANTS")) return 2;
  return has("RW_PAD") || (choice.serves_any_launch() && !has("LOCAL_X")) ? 4 : 3;
}

struct PlannedForm {
  Target target;
  project::Choice choice;
  std::set<std::string> pocl_specializations{};
};

bool is_pocl(cl_device_id id) {
  const auto platform = info<cl_platform_id>(clGetDeviceInfo, id, CL_DEVICE_PLATFORM);
  return info_text(clGetPlatformInfo, platform, CL_PLATFORM_NAME) == "Portable Computing Language";
}

/// PoCL compiles again at the first launch with each work-group, unless it is told of that before.
void specialize(PlannedForm& form, const project::Launch& launch) {
  constexpr std::size_t large_grid = 65535;
  if (!launch.local_or_null() || !is_pocl(form.target.id)) return;
  std::string name;
  for (const std::size_t extent : launch.local) name += std::to_string(extent) + '-';
  name += "goffs0";
  if (*std::max_element(launch.global, launch.global + 3) < large_grid) name += "-smallgrid";
  form.pocl_specializations.insert(name);
}

/// For each tuned size: the best entry, and each later one that is more general than all before.
void plan(const project::Kernel& kernel, const Target& target, std::vector<PlannedForm>& planned) {
  std::map<std::uint32_t, int> reached;  // by size
  project::for_each_entry(kernel, target.device, [&](const project::Choice& choice) {
    if (!is_trusted(choice) || generality(choice) <= reached[choice.size_index]) return;
    reached[choice.size_index] = generality(choice);
    if (!choice.program) return;
    auto form = std::find_if(planned.begin(), planned.end(), [&](const PlannedForm& each) {
      return each.target.id == target.id && each.choice.kernel == choice.kernel &&
             each.choice.program == choice.program;
    });
    if (form == planned.end()) form = planned.insert(form, {target, choice});
    specialize(*form, choice.launches()[0]);
  });
}

/// In one order in every process, with equal specializations together.
std::vector<PlannedForm> planned_forms() {
  std::vector<PlannedForm> planned;
  for (const cl_device_id id : every_device()) {
    try {
      const Target target(id);
      for (const auto& each : project::all_recordings) plan(*each.kernel, target, planned);
    } catch (const std::runtime_error&) {  // a device that does not answer
    }
  }
  std::stable_sort(planned.begin(), planned.end(), [](const auto& one, const auto& other) {
    return one.pocl_specializations < other.pocl_specializations;
  });
  return planned;
}

bool warm(const PlannedForm& form, project::ContextHandle& context) try {
  if (!context.get()) {
    context = project::ContextHandle(
        clCreateContext(nullptr, 1, &form.target.id, nullptr, nullptr, nullptr));
  }
  Variant(form.choice, form.target).load(context.get());
  // Now from the binary. Where that is intermediate code, the driver caches its translation.
  Variant again(form.choice, form.target);
  again.load(context.get());
  return again.kernel.get() != nullptr;
} catch (const std::runtime_error&) {
  return false;
}

}  // namespace

/// Builds every `step`th form for this machine's devices from `*place` on, and adds to `*built`.
/// 1 if another process must go on from the new `*place`: PoCL reads a variable only once.
extern "C" int tunesmith_warm_cache(unsigned* place, unsigned step, unsigned* built) {
  const std::vector<PlannedForm> planned = planned_forms();
  if (*place >= planned.size()) return 0;
  const auto& specializations = planned[*place].pocl_specializations;
  std::string list;
  for (const std::string& each : specializations) list += (list.empty() ? "" : ",") + each;
  setenv("POCL_BINARY_SPECIALIZE_WG", list.c_str(), 1);
  std::map<cl_device_id, project::ContextHandle> contexts;
  for (; *place < planned.size(); *place += step) {
    const PlannedForm& form = planned[*place];
    if (form.pocl_specializations != specializations) return 1;
    *built += warm(form, contexts[form.target.id]);
  }
  return 0;
}

}  // namespace interposer
