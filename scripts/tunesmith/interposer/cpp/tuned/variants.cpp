#include "variants.hpp"

#include <algorithm>
#include <future>
#include <map>
#include <thread>
#include <vector>

#include "tracking/origins.hpp"

namespace interposer {
namespace {

using project::detail::info;
using project::detail::info_list;

/// A second program would have variables of its own, and not the values that the first has set.
bool has_program_variables(cl_program program, cl_device_id device, const Build& build) {
  const std::size_t standard = build.options.find("-cl-std=");
  if (standard == std::string::npos || build.options.compare(standard + 8, 3, "CL1") == 0) {
    return false;
  }
  std::size_t bytes = 0;
  clGetProgramBuildInfo(program, device, CL_PROGRAM_BUILD_GLOBAL_VARIABLE_TOTAL_SIZE, sizeof bytes,
                        &bytes, nullptr);
  return bytes > 0;
}

/// Ranks an entry by how many launches it can serve.
int generality(const project::Choice& choice) {
  const auto has = [&](const char* name) { return choice.parameter(name).value_or(0) != 0; };
  if (has("RW_CONSTANTS")) return 1;
  return has("RW_PAD") || (choice.serves_any_launch() && !has("LOCAL_X")) ? 3 : 2;
}

/// The program's own build runs on this thread meanwhile.
void build_variants(ProgramNotes& notes, cl_context context,
                    const std::function<void()>& run_build) {
  std::atomic<std::size_t> next{0};
  const auto work = [&] {
    for (std::size_t i; (i = next++) < notes.variants.size();) {
      build_variant(notes.variants[i], context);
    }
  };
  const std::size_t cores = std::clamp(std::thread::hardware_concurrency(), 1u, 8u);
  std::vector<std::future<void>> helpers(std::min(cores - 1, notes.variants.size()));
  for (std::future<void>& each : helpers) each = std::async(work);
  run_build();
  work();
}

}  // namespace

void plan_variants(ProgramNotes& notes, const project::Recording& recorded,
                   const ProgramNotes::Target& target) {
  std::map<std::uint32_t, int> reached;  // by size
  project::for_each_entry(*recorded.kernel, target.device, [&](const project::Choice& choice) {
    if (!is_trusted(choice) || generality(choice) <= reached[choice.size_index]) return;
    reached[choice.size_index] = generality(choice);
    if (!choice.program || notes.variant(choice, target.id)) return;
    Variant& variant = notes.variants.emplace_back();
    variant.tables = choice.kernel;
    variant.program = choice.program;
    variant.device = target.id;
    variant.name = recorded.name;
    variant.source = choice.source().text();
    variant.options = std::string(choice.options()) + " -w";  // some drivers print warnings
  });
}

void build_variant(Variant& variant, cl_context context) {
  const std::string cache = cache_folder("tunesmith");
  try {
    project::ProgramCache programs(cache.empty() ? cache : cache + "/binaries");
    variant.kernel = project::detail::create_kernel(
        programs.build(context, variant.device, variant.source, variant.options), variant.name);
  } catch (const std::exception&) {  // the next entry serves
  }
}

const project::Device* ProgramNotes::device(cl_device_id id) const {
  for (const Target& each : targets) {
    if (each.id == id) return &each.device;
  }
  return nullptr;
}

Variant* ProgramNotes::variant(const project::Choice& choice, cl_device_id id) {
  for (Variant& each : variants) {
    if (each.tables == choice.kernel && each.program == choice.program && each.device == id) {
      return &each;
    }
  }
  return nullptr;
}

// That would cost a build. The recorder has remembered what it found.
std::string search_source(cl_program, std::string_view, const char*) { return {}; }

void around_build(cl_program program, Build& build, const std::function<void()>& run_build) {
  build.notes = nullptr;
  const auto recordings = project::find_recorded(build.key);
  if (build.doubt || recordings.empty()) return run_build();
  const auto notes = std::make_shared<ProgramNotes>();
  cl_context context;
  try {
    context = info<cl_context>(clGetProgramInfo, program, CL_PROGRAM_CONTEXT);
    for (const auto id : info_list<cl_device_id>(clGetProgramInfo, program, CL_PROGRAM_DEVICES)) {
      notes->targets.push_back({id, project::describe(id).device()});
      if (build.joins_units) continue;  // so only its work-groups change
      for (const auto& each : recordings) plan_variants(*notes, each, notes->targets.back());
    }
  } catch (const project::Error&) {
    return run_build();
  }
  build.notes = notes;
  build_variants(*notes, context, run_build);
  for (Variant& each : notes->variants) {
    if (has_program_variables(program, each.device, build)) each.kernel = {};
  }
  notes->is_ready = true;
}

}  // namespace interposer
