#pragma once

#include <cstddef>
#include <memory>
#include <string>
#include <string_view>
#include <utility>

#include "own_kernels.hpp"
#include "session.hpp"
#include "tuned_kernels.hpp"

namespace tunesmith {

/// Looks up, builds, launches and tunes kernels in the user's queue. Any thread may call it.
class Runtime {
 public:
  Runtime(cl_context context, cl_device_id device, cl_command_queue queue,
          RuntimeOptions options = {})
      : session_(context, device, queue, std::move(options)), tuned_(session_), own_(session_) {}

  const Device& device() const { return session_.device; }
  ProgramCache& programs() { return *session_.programs; }
  TuningTable& table() { return session_.table; }

  /// Builds what `launch` would run. Throws if nothing fits or builds.
  Choice prepare(const Kernel& kernel, Size size) { return tuned_.prepare(kernel, size); }

  /// Enqueues the kernel's launches. `event` receives that of the last one.
  Choice launch(const Kernel& kernel, Size size, Arguments arguments, cl_event* event = nullptr) {
    return tuned_.launch(kernel, size, arguments, {}, event);
  }

  Choice launch(const Kernel& kernel, Size size, Arguments arguments, List<cl_event> wait_for,
                cl_event* event) {
    return tuned_.launch(kernel, size, arguments, wait_for, event);
  }

  /// Times the shortlists, or the work-group sizes of a kernel without a spec, on copies of the
  /// arguments, and keeps the winner. It waits for the queue, and enqueues nothing in it.
  Choice tune(const Kernel& kernel, Size size, Arguments arguments) {
    return tuned_.tune(kernel, size, arguments);
  }

  /// A new kernel object from a registered or an embedded source.
  KernelHandle create_kernel(const std::string& source, const std::string& entry_point,
                             std::string_view options = {}, Defines defines = {}) {
    defines.insert(session_.options.defines.begin(), session_.options.defines.end());
    const std::shared_ptr<const std::string> text = programs().source(source);
    return detail::create_kernel(
        programs().build(session_.context.get(), session_.id, *text, options, defines),
        entry_point);
  }

  /// Enqueues a kernel that is indifferent to its work-group size, in the best form that is known.
  Launch launch(cl_kernel kernel, List<std::size_t> global, List<Value> arguments,
                cl_event* event = nullptr) {
    return own_.launch(kernel, global, arguments, {{}, {}, {}, event});
  }

  Launch launch(cl_kernel kernel, List<std::size_t> global, List<Value> arguments,
                const LaunchOptions& options) {
    return own_.launch(kernel, global, arguments, options);
  }

  Launch tune(cl_kernel kernel, List<std::size_t> global, List<Value> arguments) {
    return own_.tune(kernel, global, arguments);
  }

  /// Forgets programs, kernel objects, yours too, and scratch buffers. The table stays.
  void reset() {
    tuned_.reset();
    own_.reset();
    programs().reset();
  }

 private:
  detail::Session session_;
  detail::TunedKernels tuned_;
  detail::OwnKernels own_;
};

}  // namespace tunesmith
