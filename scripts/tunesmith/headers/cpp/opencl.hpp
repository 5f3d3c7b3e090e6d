#pragma once

#include "choice.hpp"
#include "handles.hpp"
#include "identity.hpp"

namespace tunesmith {

namespace detail {

inline cl_int enqueue(cl_command_queue queue, cl_kernel kernel, const Launch& launch,
                      Span<cl_event> wait_for, cl_event* event) {
  return clEnqueueNDRangeKernel(queue, kernel, launch.dimensions, launch.offset_or_null(),
                                launch.global, launch.local_or_null(),
                                static_cast<cl_uint>(wait_for.size()),
                                wait_for.empty() ? nullptr : wait_for.begin(), event);
}

/// Whether another work-group size might have been accepted.
constexpr bool blames_work_group(cl_int code) {
  return code == CL_INVALID_WORK_GROUP_SIZE || code == CL_INVALID_WORK_ITEM_SIZE ||
         code == CL_OUT_OF_RESOURCES;
}

}  // namespace detail

}  // namespace tunesmith
