#include "decisions.hpp"

#include <algorithm>
#include <set>

#include "chain/callbacks.hpp"
#include "tracking/generations.hpp"
#include "withheld.hpp"

namespace interposer {
namespace {

std::array<std::size_t, 11> grid_of(const LaunchCall& call) {
  std::array<std::size_t, 11> grid{call.dimensions, call.local != nullptr};
  for (cl_uint i = 0; i < call.dimensions; ++i) {
    grid[2 + i] = call.global[i];
    grid[5 + i] = call.local ? call.local[i] : 0;
    grid[8 + i] = call.offset ? call.offset[i] : 0;
  }
  return grid;
}

double items_of(const LaunchCall& call) {
  double items = 1;
  for (cl_uint i = 0; i < call.dimensions; ++i) items *= static_cast<double>(call.global[i]);
  return items;
}

cl_device_id device_of(cl_command_queue queue, KernelNotes& notes) {
  const std::uint64_t generation = generation_of(queue);
  const bool is_same = notes.queue == queue && notes.queue_generation == generation;
  if (is_same && notes.device && !creates_queues_unseen) return notes.device;
  notes.queue = queue;
  notes.queue_generation = generation;
  cl_device_id device = nullptr;
  clGetCommandQueueInfo(queue, CL_QUEUE_DEVICE, sizeof device, &device, nullptr);
  return device;
}

/// Those that a lookup may read: the sizes, and all of which some form assumes anything.
std::vector<std::uint32_t> deciding_arguments(project::Span<project::Recording> recordings) {
  using project::detail::Assumption;
  std::set<std::uint32_t> found;
  for (const project::Recording& each : recordings) {
    for (const auto& size : each.kernel->sizes) {
      if (size.place >= size.first_argument) found.insert(size.place - size.first_argument);
    }
    for (const auto& recipe : each.kernel->tables.recipes) {
      for (const Assumption& assumed : recipe.assumptions) {
        if (assumed.kind == Assumption::no_offset || assumed.kind == Assumption::offset) continue;
        found.insert(assumed.argument);
        if (assumed.kind == Assumption::disjoint) found.insert(assumed.other);
      }
    }
  }
  return {found.begin(), found.end()};
}

bool has_new_facts(const KernelNotes& notes, const KernelObject& kernel) {
  if (notes.version == kernel.version) return false;
  for (const std::uint32_t i : notes.deciding) {
    if (i < kernel.arguments.size() && kernel.arguments[i].version > notes.version) return true;
  }
  return false;
}

/// Counts the launch for each form that it waits for.
bool is_better_form_due(const Decision& decision, const LaunchCall& call) {
  for (Variant* const each : decision.awaited) {
    if (each->is_worth_loading(items_of(call))) return true;
  }
  return false;
}

void update_arguments(KernelNotes& notes, const KernelObject& kernel) {
  const auto& declared = notes.recordings[0].kernel->arguments;
  for (std::size_t i = 0; i < kernel.arguments.size(); ++i) {
    const KernelArgument& argument = kernel.arguments[i];
    if (argument.version <= notes.version) continue;
    project::Passed& passed = notes.passed[i];
    passed.bytes = argument.kind == KernelArgument::bytes_given ? argument.bytes.data() : nullptr;
    passed.size = argument.size;
    if (i < declared.size() && declared[i].role == project::Role::memory) {
      passed.memory = project::extent_of(argument.as<cl_mem>(), clGetMemObjectInfo, clGetImageInfo);
    }
  }
  notes.version = kernel.version;
}

void update_device(KernelNotes& notes, cl_kernel kernel, cl_device_id device) {
  notes.device = device;
  notes.largest_group = 0;
  clGetKernelWorkGroupInfo(kernel, device, CL_KERNEL_WORK_GROUP_SIZE, sizeof notes.largest_group,
                           &notes.largest_group, nullptr);
  clGetKernelWorkGroupInfo(kernel, device, CL_KERNEL_COMPILE_WORK_GROUP_SIZE,
                           sizeof notes.required_group, notes.required_group.data(), nullptr);
}

/// The lookup tests the device's limits, and this the kernel's own.
bool may_be_refused(const KernelNotes& notes, const LaunchCall& call) {
  std::array<std::size_t, 3> group{1, 1, 1};
  for (cl_uint i = 0; i < call.dimensions; ++i) {
    if (call.local) group[i] = call.local[i];
    if (call.offset && call.offset[i] > SIZE_MAX - call.global[i]) return true;
  }
  if (notes.required_group[0]) return !call.local || group != notes.required_group;
  return group[0] * group[1] * group[2] > notes.largest_group;
}

bool is_as_asked(const project::Launch& launch, const LaunchCall& call) {
  if (!std::equal(call.global, call.global + call.dimensions, launch.global)) return false;
  if (!call.local) return !launch.local_or_null();
  return std::equal(call.local, call.local + call.dimensions, launch.local);
}

const char* why_untuned(std::string_view program, std::string_view name) {
  const auto is_namesake = [&](const project::Recording& each) { return each.name == name; };
  const bool has_namesake =
      std::any_of(project::all_recordings.begin(), project::all_recordings.end(), is_namesake);
  return has_namesake && project::find_recorded(program).empty()
             ? "it was not tuned with this source and these options, though a namesake was"
             : "it was not tuned";
}

/// Null once it can be launched. `decision` learns if a later launch may fare better.
const char* obstacle_to(Variant& variant, const ProgramNotes& program, const LaunchCall& call,
                        Decision& decision) {
  const char* delay = nullptr;
  if (!variant.is_worth_loading(items_of(call))) {
    delay = variant.is_cached() ? "its tuned form takes longer to load than it would save"
                                : "its tuned form takes longer to compile than it would save; "
                                  "run once with TUNESMITH_LOAD_ALL=1";
  } else if (!variant.is_loaded() && is_in_program_callback()) {
    delay = "it was launched from a callback, where its tuned form cannot be loaded";
  }
  if (delay) {
    decision.awaited.push_back(&variant);
    return delay;
  }
  variant.load(program.context.get());
  return variant.kernel.get() ? nullptr : "its tuned form does not build here";
}

Decision look_up(const KernelNotes& notes, const Build& build, const LaunchCall& call) {
  const Target* const target = notes.program->target(notes.device);
  if (!target) return {"its queue is on a device that its program does not name"};
  if (may_be_refused(notes, call)) return {"its work-group is past the kernel's limits"};
  const project::Request request{call.dimensions,
                                 call.offset,
                                 call.global,
                                 call.local,
                                 {notes.passed.data(), notes.passed.size()}};
  Decision decision;
  const char* obstacle = nullptr;  // to the best entry
  bool is_baseline = false;
  const auto is_at_hand = [&](const project::Choice& each) {
    const char* bar = is_trusted(each) ? nullptr : "it was tuned only on other kinds of device";
    if (!bar && is_withheld(each)) bar = "`tunesmith compare` has withheld its tuned form";
    decision.variant = nullptr;
    // With a spec's macros, the baseline is a second build of what the program has built.
    is_baseline = !bar && each.program && !each.is_rewritten() &&
                  project::detail::spell(each) == each.kernel->checking.baseline;
    if (is_baseline) return true;
    if (!bar && each.program && build.joins_units)
      bar = "its program was linked from several units";
    if (!bar && each.program) {
      decision.variant = &notes.program->variant(each, *target);
      bar = obstacle_to(*decision.variant, *notes.program, call, decision);
    }
    if (!obstacle) obstacle = bar;
    return !bar;
  };
  const project::Choice choice =
      project::lookup_if(notes.recordings, target->device, request, is_at_hand);
  if (choice && !is_baseline && (decision.variant || !is_as_asked(choice.launches()[0], call))) {
    decision.launch = choice.launches()[0];
    decision.entry = {choice.kernel->key, choice.entry};
  } else if (obstacle) {
    decision.reason = obstacle;
  } else if (choice.assumption_failed) {
    decision.reason = "it does not meet what the tuned forms assume";
  } else if (choice.driver_differed) {
    decision.reason = "its tuned forms were compared under another driver; tune it again here";
  } else if (!choice) {
    decision.reason = to_string(choice.refusal);
  } else {
    decision.reason = "no faster form is confirmed for this launch";
  }
  return decision;
}

}  // namespace

std::shared_ptr<KernelNotes> new_notes(cl_kernel object, const KernelObject& kernel) {
  static std::atomic<std::uint64_t> serials{0};
  const auto notes = std::make_shared<KernelNotes>();
  notes->recordings = project::find_recorded(kernel.build->key, kernel.name);
  if (notes->recordings.empty()) {
    notes->reason = why_untuned(kernel.build->key, kernel.name);
    return notes;
  }
  cl_program program = nullptr;
  clGetKernelInfo(object, CL_KERNEL_PROGRAM, sizeof program, &program, nullptr);
  notes->program = notes_of(program, *kernel.build);
  if (!notes->program) notes->reason = "the driver did not describe its program";
  notes->serial = ++serials;
  notes->deciding = deciding_arguments(notes->recordings);
  notes->passed.resize(kernel.arguments.size());
  return notes;
}

const Decision& decide(KernelObject& kernel, const LaunchCall& call) {
  KernelNotes& notes = *kernel.notes;
  const cl_device_id device = device_of(call.queue, notes);
  const auto grid = grid_of(call);
  const bool is_alike =
      notes.device == device && notes.grid == grid && !has_new_facts(notes, kernel);
  if (notes.device != device) update_device(notes, call.kernel, device);
  if (notes.version != kernel.version) update_arguments(notes, kernel);
  if (is_alike && !is_better_form_due(notes.decision, call)) return notes.decision;
  notes.grid = grid;
  try {
    return notes.decision = look_up(notes, *kernel.build, call);
  } catch (const project::Error&) {
    return notes.decision = {"the driver did not describe its device"};
  }
}

}  // namespace interposer
