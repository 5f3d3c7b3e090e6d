#include "decisions.hpp"

#include <algorithm>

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

Decision look_up(const KernelNotes& notes, ProgramNotes& program, const LaunchCall& call) {
  const project::Device* const device = program.device(notes.device);
  if (!device) return {"its queue is on a device that its program does not name"};
  if (may_be_refused(notes, call)) return {"its work-group is past the kernel's limits"};
  const project::Request request{call.dimensions,
                                 call.offset,
                                 call.global,
                                 call.local,
                                 {notes.passed.data(), notes.passed.size()}};
  const char* obstacle = nullptr;
  Variant* variant = nullptr;
  const auto is_at_hand = [&](const project::Choice& each) {
    variant = each.program ? program.variant(each, notes.device) : nullptr;
    const bool is_built = !each.program || (variant && variant->kernel.get());
    if (is_trusted(each) && is_built) return true;
    if (!obstacle) {
      obstacle = is_trusted(each) ? "no tuned form that was built fits it"
                                  : "it was tuned only on other kinds of device";
    }
    return false;
  };
  const project::Choice choice = project::lookup_if(notes.recordings, *device, request, is_at_hand);
  if (choice && (variant || !is_as_asked(choice.launches()[0], call))) {
    return {nullptr, variant, choice.launches()[0]};
  }
  if (choice.assumption_failed) return {"it does not meet what the tuned forms assume"};
  if (obstacle) return {obstacle};
  return {choice ? "its own launch was the fastest" : to_string(choice.refusal)};
}

}  // namespace

void on_kernel_created(cl_kernel, KernelObject& kernel) {
  static std::atomic<std::uint64_t> serials{0};
  if (!kernel.build->notes) return;
  const auto recordings = project::find_recorded(kernel.build->key, kernel.name);
  if (recordings.empty()) return;
  kernel.notes = std::make_shared<KernelNotes>();
  kernel.notes->recordings = recordings;
  kernel.notes->serial = ++serials;
  kernel.notes->passed.resize(kernel.arguments.size());
}

const Decision& decide(KernelObject& kernel, const LaunchCall& call) {
  KernelNotes& notes = *kernel.notes;
  cl_device_id device = nullptr;
  clGetCommandQueueInfo(call.queue, CL_QUEUE_DEVICE, sizeof device, &device, nullptr);
  const auto grid = grid_of(call);
  if (notes.version == kernel.version && notes.device == device && notes.grid == grid) {
    return notes.decision;
  }
  if (notes.device != device) update_device(notes, call.kernel, device);
  update_arguments(notes, kernel);
  notes.grid = grid;
  return notes.decision = look_up(notes, *kernel.build->notes, call);
}

}  // namespace interposer
