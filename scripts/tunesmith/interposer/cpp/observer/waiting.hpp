// Wait where the program did not ask for it, without ever hanging it.
#pragma once

#include <CL/cl.h>

namespace interposer {

/// False while a command might depend on something that the program has yet to do.
bool is_safe_to_wait();

/// Whether the command has ended.
bool wait_if_safe(cl_command_queue queue, cl_event event);

}  // namespace interposer
