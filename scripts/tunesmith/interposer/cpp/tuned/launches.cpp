// Enqueue the tuned form of a launch. Whatever fails, the driver gets the program's own call, so
// that the program sees the error that it would have seen.
#include "chain/hooks.hpp"
#include "decisions.hpp"
#include "statistics.hpp"
#include "tracking/kernels.hpp"
#include "tracking/launch_call.hpp"

namespace interposer {
namespace {

/// Sets only those that have changed.
bool hand_over_arguments(const KernelObject& kernel, Variant& variant) {
  const std::uint64_t since = variant.owner == kernel.notes->serial ? variant.version : 0;
  if (since == kernel.version) return true;
  variant.owner = 0;
  for (cl_uint i = 0; i < kernel.arguments.size(); ++i) {
    if (kernel.arguments[i].version <= since) continue;
    const project::Passed& passed = kernel.notes->passed[i];
    if (clSetKernelArg(variant.kernel.get(), i, passed.size, passed.bytes)) return false;
  }
  variant.owner = kernel.notes->serial;
  variant.version = kernel.version;
  return true;
}

/// Why it was not enqueued, or null if it was.
const char* enqueue_tuned(KernelObject& kernel, LaunchCall call) {
  if (kernel.build->doubt) return kernel.build->doubt;
  if (!call.is_well_formed()) return "the call is invalid, or its grid is empty";
  if (const char* const reason = kernel.lasting_reason) return reason;
  const std::lock_guard own(kernel.launching);
  if (!kernel.notes) kernel.notes = new_notes(call.kernel, kernel);
  if (kernel.notes->reason) return kernel.lasting_reason = kernel.notes->reason;
  if (const char* const doubt = kernel.doubt()) return doubt;
  const Decision& decision = decide(kernel, call);
  if (decision.reason) return decision.reason;

  constexpr const char* refused = "the driver refused its tuned form";
  std::unique_lock<std::mutex> shared;
  if (decision.variant) {
    shared = std::unique_lock(decision.variant->launching);
    if (!hand_over_arguments(kernel, *decision.variant)) return refused;
    call.kernel = decision.variant->kernel.get();
  }
  call.offset = decision.launch.offset_or_null();
  call.global = decision.launch.global;
  call.local = decision.launch.local_or_null();
  if (call.enqueue() != CL_SUCCESS) return refused;
  served_entry = decision.entry;
  return nullptr;
}

cl_int enqueue_grid(cl_command_queue queue, cl_kernel kernel, cl_uint dimensions, Sizes offset,
                    Sizes global, Sizes local, cl_uint count, const cl_event* waits,
                    cl_event* event) {
  const LaunchCall call{queue, kernel, dimensions, offset, global, local, count, waits, event};
  KernelObject* const state = Kernels::instance().find(kernel);
  if (!state) return call.enqueue();
  const char* const reason = enqueue_tuned(*state, call);
  count_launch(state->name, reason);
  return reason ? call.enqueue() : CL_SUCCESS;
}

}  // namespace

void launch_tuned_forms(Hooks& hooks) { hooks.add<clEnqueueNDRangeKernel>(enqueue_grid); }

}  // namespace interposer
