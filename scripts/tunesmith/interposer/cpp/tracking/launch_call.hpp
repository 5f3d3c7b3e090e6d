// The arguments of one clEnqueueNDRangeKernel.
#pragma once

#include <CL/cl.h>

namespace interposer {

struct LaunchCall {
  cl_command_queue queue;
  cl_kernel kernel;
  cl_uint dimensions;
  Sizes offset, global, local;
  cl_uint wait_count;
  const cl_event* waits;
  cl_event* event;
  bool is_task = false;  // from clEnqueueTask, whose event has a type of its own

  /// Whether its lists can be read, and it has work to do.
  bool is_well_formed() const {
    // Intel's runtime refuses this, but leaks any event that we ask for, and may crash at exit.
    if ((wait_count == 0) != (waits == nullptr)) return false;
    if (!queue || !global || dimensions < 1 || dimensions > 3) return false;
    return global[0] && global[dimensions / 2] && global[dimensions - 1];
  }

  cl_int enqueue() const {
    if (is_task) return clEnqueueTask(queue, kernel, wait_count, waits, event);
    return clEnqueueNDRangeKernel(queue, kernel, dimensions, offset, global, local, wait_count,
                                  waits, event);
  }
};

}  // namespace interposer
