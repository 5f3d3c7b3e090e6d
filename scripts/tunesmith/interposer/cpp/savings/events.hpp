// The events of our own commands.
#pragma once

#include "handles.hpp"

namespace interposer {

using tunesmith::EventHandle;

/// The answer to a query. It is 0 if the driver refuses, as it does for an invalid object.
template <class T, class Query, class Object>
T info_or_zero(Query query, Object object, cl_uint what) {
  T value{};
  return query(object, what, sizeof value, &value, nullptr) == CL_SUCCESS ? value : T{};
}

/// Above CL_COMPLETE while the command is to come, and below it if it has failed or is invalid.
inline cl_int status_of(cl_event event) {
  cl_int status;
  const cl_int code =
      clGetEventInfo(event, CL_EVENT_COMMAND_EXECUTION_STATUS, sizeof status, &status, nullptr);
  return code ? code : status;
}

inline bool is_complete(const EventHandle& event) { return status_of(event.get()) == CL_COMPLETE; }

/// Whether the command succeeded.
inline bool wait_for(const EventHandle& handle) {
  const cl_event event = handle.get();
  return clWaitForEvents(1, &event) == CL_SUCCESS;
}

/// Completes after all that is in the queue now. It is empty if the driver refuses.
inline EventHandle marker_in(cl_command_queue queue) {
  cl_event event = nullptr;
  if (clEnqueueMarkerWithWaitList(queue, 0, nullptr, &event) == CL_SUCCESS) clFlush(queue);
  return EventHandle(event);
}

}  // namespace interposer
