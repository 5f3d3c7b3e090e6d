// Send both kinds of launch to one function.
#pragma once

#include "chain/hooks.hpp"
#include "tracking/launch_call.hpp"

namespace interposer {

template <cl_int (*Launch)(LaunchCall)>
void hook_launches(Hooks& hooks) {
  hooks.add<clEnqueueNDRangeKernel>([](auto... arguments) { return Launch({arguments...}); });
  hooks.add<clEnqueueTask>([](auto queue, auto kernel, auto... events) {
    constexpr size_t one = 1;
    return Launch({queue, kernel, 1, nullptr, &one, &one, events..., true});
  });
}

}  // namespace interposer
