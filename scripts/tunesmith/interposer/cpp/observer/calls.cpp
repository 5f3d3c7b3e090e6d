// Time every call of the program's, under the activity that it belongs to.
#include <initializer_list>
#include <string_view>

#include "clock.hpp"
#include "handlers.hpp"
#include "pending.hpp"

namespace interposer {
namespace {

constexpr Activity activity_of(std::string_view function) {
  const auto has = [&](std::initializer_list<std::string_view> words) {
    for (const std::string_view word : words) {
      if (function.find(word) != function.npos) return true;
    }
    return false;
  };
  if (has({"Program", "Compiler", "CreateKernel", "ReleaseKernel"})) return Activity::building;
  if (has({"Platform", "Device", "Context", "CreateCommandQueue", "ReleaseCommandQueue"})) {
    return Activity::starting;
  }
  if (has({"Read", "Write", "Copy", "Memcpy", "Map", "Unmap", "Migrate"})) {
    return Activity::transfers;
  }
  if (has({"Buffer", "Image", "MemObject", "Pipe", "SVMAlloc", "SVMFree", "MemFill"})) {
    return Activity::buffers;
  }
  return Activity::launching;
}

constexpr auto activities = [] {
  std::array<Activity, dispatch_entries> all{};
#define TUNESMITH_ACTIVITY(slot, name, ...) all[slot] = activity_of(#name);
  TUNESMITH_FUNCTIONS(TUNESMITH_ACTIVITY)
  return all;
}();

/// After any call, commands may have ended.
class CollectingCall {
 public:
  explicit CollectingCall(std::size_t slot) : CollectingCall(activities[slot]) {}
  explicit CollectingCall(Activity activity) : call_(activity) {}
  ~CollectingCall() { collect_finished(); }

 private:
  TimedCall call_;
};

struct ArgumentCall : TimedCall {
  explicit ArgumentCall(std::size_t) : TimedCall(Activity::launching) {}
};

struct WaitingCall : CollectingCall {
  explicit WaitingCall(std::size_t slot) : CollectingCall(slot) { TimedCall::note_wait(); }
};

template <auto... Functions>
void time_transfers(Hooks& hooks) {
  (hooks.add<Functions>([](auto queue, cl_mem memory, cl_bool is_blocking, auto... rest) {
    const CollectingCall call(Activity::transfers);
    TimedCall::note_transfer(is_blocking);
    return Functions(queue, memory, is_blocking, rest...);
  }),
   ...);
}

template <auto... Functions>
void time_creations(Hooks& hooks) {
  (hooks.add<Functions>([](cl_context context, cl_mem_flags flags, auto... rest) {
    const CollectingCall call(flags & CL_MEM_COPY_HOST_PTR ? Activity::transfers
                                                           : Activity::buffers);
    TimedCall::note_new_buffer();
    return Functions(context, flags, rest...);
  }),
   ...);
}

/// A program that asks for binaries keeps a cache, and so builds far less in later runs.
cl_int get_program_info(cl_program program, cl_uint what, size_t room, void* answer, size_t* size) {
  const CollectingCall call(Activity::building);
  if (what == CL_PROGRAM_BINARIES && observations()) {
    observations()->append(JsonObject().text("line", "binaries"));
  }
  return clGetProgramInfo(program, what, room, answer, size);
}

}  // namespace

void time_calls(Hooks& hooks) {
  hooks.guard_all<CollectingCall>();
  hooks.add<clGetProgramInfo>(get_program_info);
  hooks.guard<ArgumentCall, clSetKernelArg>();
  hooks.guard<WaitingCall, clFinish, clWaitForEvents>();
  time_transfers<clEnqueueReadBuffer, clEnqueueReadBufferRect, clEnqueueReadImage,
                 clEnqueueWriteBuffer, clEnqueueWriteBufferRect, clEnqueueWriteImage,
                 clEnqueueMapBuffer, clEnqueueMapImage>(hooks);
  time_creations<clCreateBuffer, clCreateImage, clCreateImage2D, clCreateImage3D>(hooks);
}

}  // namespace interposer
