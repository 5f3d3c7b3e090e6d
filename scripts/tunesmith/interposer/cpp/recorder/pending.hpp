// Work that waits for a command to end. It is polled for: drivers call back late, or after exit.
#pragma once

#include <CL/cl.h>

#include <functional>

#include "handles.hpp"

namespace interposer {

/// `then` learns whether the command succeeded.
void when_finished(cl_command_queue queue, tunesmith::EventHandle event,
                   std::function<void(cl_event, bool)> then);

void collect_finished();

/// Waits for the command, unless it might depend on an event that only the program can set.
void wait_if_safe(cl_event event);

}  // namespace interposer
