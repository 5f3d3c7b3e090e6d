// Within a driver's callback a program may enqueue, but nothing may block or build.
#pragma once

namespace interposer {

/// Whether this thread is in one of the program's callbacks. It needs the handler track_callbacks.
bool is_in_program_callback();

}  // namespace interposer
