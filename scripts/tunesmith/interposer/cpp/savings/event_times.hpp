// A staged transfer's event is that of its last piece, with the start of its first.
#pragma once

#include <CL/cl.h>

namespace interposer {

/// Both have completed, and the program is about to get the one reference to `last`.
void backdate(cl_event last, cl_event first);

}  // namespace interposer
