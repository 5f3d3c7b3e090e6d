// Work that waits for a command to end. It is polled for: drivers call back late, or after exit.
#pragma once

#include <CL/cl.h>

#include <functional>

#include "handles.hpp"

namespace interposer {

/// CL_COMPLETE, or above it until then, or an error.
cl_int status_of(cl_event event);

/// By the device's clock. It is 0 where the driver does not say.
cl_ulong timestamp(cl_event event, cl_uint moment);

/// In nanoseconds, or 0.
cl_ulong duration_of(cl_event event);

/// `then` learns whether the command succeeded.
void when_finished(cl_command_queue queue, tunesmith::EventHandle event,
                   std::function<void(cl_event, bool)> then);

void collect_finished();

}  // namespace interposer
