#include "callbacks.hpp"

#include <memory>

#include "hooks.hpp"

namespace interposer {
namespace {

thread_local int callback_depth = 0;

/// For a callback that is called at most once. `Subject` is what it takes before the user's data.
template <class... Subject>
struct Callback {
  void (*function)(Subject..., void*);
  void* data;

  static void call(Subject... subject, void* self) {
    const std::unique_ptr<Callback> own(static_cast<Callback*>(self));
    ++callback_depth;
    own->function(subject..., own->data);
    --callback_depth;
  }
};

template <auto Set, class... Subject, class... Given>
cl_int set_callback(const Callback<Subject...>& callback, Given... given) {
  if (!callback.function) return Set(given..., nullptr, callback.data);
  auto* const kept = new Callback<Subject...>(callback);
  const cl_int code = Set(given..., Callback<Subject...>::call, kept);
  if (code != CL_SUCCESS) delete kept;
  return code;
}

}  // namespace

bool is_in_program_callback() { return callback_depth > 0; }

void track_callbacks(Hooks& hooks) {
  hooks.add<clSetEventCallback>([](cl_event event, cl_int status, auto function, void* data) {
    return set_callback<clSetEventCallback>(Callback<cl_event, cl_int>{function, data}, event,
                                            status);
  });
  hooks.add<clSetMemObjectDestructorCallback>([](cl_mem memory, auto function, void* data) {
    return set_callback<clSetMemObjectDestructorCallback>(Callback<cl_mem>{function, data}, memory);
  });
  hooks.add<clBuildProgram>([](cl_program program, cl_uint count, const cl_device_id* devices,
                               const char* options, BuildCallback function, void* data) {
    if (!function) return clBuildProgram(program, count, devices, options, nullptr, data);
    // Drivers differ in which failures they call back after, so only the callback frees it.
    return clBuildProgram(program, count, devices, options, Callback<cl_program>::call,
                          new Callback<cl_program>{function, data});
  });
}

}  // namespace interposer
