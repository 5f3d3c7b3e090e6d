#include "contexts.hpp"

#include <algorithm>
#include <cstring>

#include "buffer_pool.hpp"
#include "chain/hooks.hpp"
#include "per_process.hpp"
#include "tracking/registry.hpp"

namespace interposer {
namespace {

constexpr auto context_registry = per_process<Registry<cl_context, WatchedContext>>;
constexpr auto queue_registry = per_process<Registry<cl_command_queue, WatchedQueue>>;

std::atomic<bool> extensions_may_enqueue{false};

/// From here on, commands may run out of the order of the one queue.
void end_sole_queue(WatchedContext& context) {
  const std::lock_guard changing(context.changing_order);
  std::unique_lock lock(context.mutex);
  const auto queue = std::exchange(context.sole_queue, {}).lock();
  const bool has_clears = std::exchange(context.has_clears_in_sole_queue, false);
  lock.unlock();
  if (!queue) return;
  if (has_clears) context.end_of_clears = marker_in(queue->handle.get());
  release_idle_buffers(context);
}

void stop_saving(WatchedContext& context) {
  {
    const std::lock_guard lock(context.mutex);
    context.has_unseen_commands = true;
  }
  end_sole_queue(context);
  release_idle_buffers(context);
}

void forget_ended_leftovers(WatchedContext& context) {
  std::unique_lock lock(context.mutex);
  const auto leftovers = context.leftovers;
  lock.unlock();
  for (const auto& each : leftovers) {
    if (!is_complete(*each)) continue;
    const std::lock_guard again(context.mutex);
    auto& all = context.leftovers;
    all.erase(std::remove(all.begin(), all.end(), each), all.end());
  }
}

/// Releases all our objects in the context, each of which holds a reference to it.
void leave_context(WatchedContext& context) {
  give_back_memory(context);
  forget_ended_leftovers(context);
  {
    const std::lock_guard changing(context.changing_order);
    if (context.end_of_clears.get() && is_complete(context.end_of_clears))
      context.end_of_clears = {};
  }
  std::shared_ptr<tunesmith::QueueHandle> own;  // dies after the lock
  const std::lock_guard lock(context.mutex);
  own.swap(context.own_queue);
}

cl_context watch_context(cl_context handle) {
  size_t bytes = 0;
  if (!handle || clGetContextInfo(handle, CL_CONTEXT_DEVICES, 0, nullptr, &bytes)) return handle;
  const auto context = std::make_shared<WatchedContext>();
  auto& devices = context->devices;
  devices.resize(bytes / sizeof(cl_device_id));
  if (!bytes || clGetContextInfo(handle, CL_CONTEXT_DEVICES, bytes, devices.data(), nullptr)) {
    return handle;
  }
  context->handle = handle;
  context->savings = &savings_for(devices[0]);
  context->has_unseen_commands = extensions_may_enqueue;
  if (context->savings->buffers || context->savings->threads)
    context_registry().add(handle, context);
  return handle;
}

/// Each of the program's queues counts as a reference, since it can get the context back from one.
void drop_reference(cl_context handle) {
  const auto context = context_registry().drop_reference(handle);
  if (!context) return;
  decltype(context->leftovers) leftovers;
  {
    const std::lock_guard lock(context->mutex);
    context->is_released = true;
    leftovers.swap(context->leftovers);
  }
  leave_context(*context);
}

cl_int get_watched_context_info(cl_context handle, cl_uint what, size_t room, void* answer,
                                size_t* size) {
  if (what == CL_CONTEXT_REFERENCE_COUNT) {
    if (const auto context = watched(handle)) leave_context(*context);
  }
  return clGetContextInfo(handle, what, room, answer, size);
}

cl_command_queue watch_queue(cl_command_queue handle, cl_context owner, cl_device_id device) {
  const auto context = handle ? watched(owner) : nullptr;
  if (!context) return handle;
  const auto flags = info_or_zero<cl_ulong>(clGetCommandQueueInfo, handle, CL_QUEUE_PROPERTIES);
  if (flags & CL_QUEUE_ON_DEVICE) return handle;  // its kernels end before their parent does
  const auto queue = std::make_shared<WatchedQueue>(
      WatchedQueue{tunesmith::QueueHandle(handle), context, &savings_for(device),
                   !(flags & CL_QUEUE_OUT_OF_ORDER_EXEC_MODE_ENABLE)});
  forget_ended_leftovers(*context);
  queue_registry().add(handle, queue);
  context_registry().add_reference(owner);
  std::unique_lock lock(context->mutex);
  const bool is_sole = queue->is_in_order && context->queues.empty() &&
                       context->leftovers.empty() && !context->had_user_events &&
                       !context->has_unseen_commands;
  context->queues.push_back(queue);
  if (is_sole) context->sole_queue = queue;
  lock.unlock();
  if (!is_sole) end_sole_queue(*context);

  const std::lock_guard changing(context->changing_order);
  const cl_event cleared = context->end_of_clears.get();
  if (cleared && status_of(cleared) > CL_COMPLETE) {
    clEnqueueBarrierWithWaitList(handle, 1, &cleared, nullptr);
  }
  return handle;
}

cl_int retain_watched_queue(cl_command_queue handle) {
  const cl_int code = clRetainCommandQueue(handle);
  if (code || queue_registry().add_reference(handle)) return code;
  // The program had released it, and has got it back from one of its events.
  const auto flags = info_or_zero<cl_ulong>(clGetCommandQueueInfo, handle, CL_QUEUE_PROPERTIES);
  const auto context =
      watched(info_or_zero<cl_context>(clGetCommandQueueInfo, handle, CL_QUEUE_CONTEXT));
  if (context && !(flags & CL_QUEUE_ON_DEVICE)) stop_saving(*context);
  return code;
}

cl_int release_watched_queue(cl_command_queue handle) {
  const auto queue = queue_registry().drop_reference(handle);
  if (!queue) return clReleaseCommandQueue(handle);
  WatchedContext& context = *queue->context;
  end_sole_queue(context);
  forget_ended_leftovers(context);
  const auto end =
      context.savings->buffers ? std::make_shared<EventHandle>(marker_in(handle)) : nullptr;
  clFlush(handle);  // as a release does, which another thread may delay
  std::unique_lock lock(context.mutex);
  if (end) context.leftovers.push_back(end);
  const auto is_this = [&](const auto& each) {
    return !each.owner_before(queue) && !queue.owner_before(each);
  };
  context.queues.erase(std::find_if(context.queues.begin(), context.queues.end(), is_this));
  lock.unlock();
  drop_reference(context.handle);
  return CL_SUCCESS;
}

cl_int get_watched_queue_info(cl_command_queue handle, cl_uint what, size_t room, void* answer,
                              size_t* size) {
  if (what == CL_QUEUE_REFERENCE_COUNT) {  // some drivers count our markers
    if (const auto queue = watched(handle)) leave_context(*queue->context);
  }
  return clGetCommandQueueInfo(handle, what, room, answer, size);
}

cl_int set_watched_queue_property(cl_command_queue handle, cl_ulong flags, cl_bool is_enabled,
                                  cl_ulong* before) {
  if (const auto queue = watched(handle)) stop_saving(*queue->context);
  return clSetCommandQueueProperty(handle, flags, is_enabled, before);
}

cl_event create_watched_user_event(cl_context handle, cl_int* error) {
  const cl_event event = clCreateUserEvent(handle, error);
  if (const auto context = event ? watched(handle) : nullptr) {
    {
      const std::lock_guard lock(context->mutex);
      context->had_user_events = true;
      context->unset_user_events.insert(event);
    }
    end_sole_queue(*context);
    release_idle_buffers(*context);
  }
  return event;
}

cl_int set_watched_user_event(cl_event event, cl_int status) {
  const auto context = watched(info_or_zero<cl_context>(clGetEventInfo, event, CL_EVENT_CONTEXT));
  const cl_int code = clSetUserEventStatus(event, status);
  if (context && code == CL_SUCCESS) {
    const std::lock_guard lock(context->mutex);
    context->unset_user_events.erase(event);
  }
  return code;
}

/// We see neither the queues that such a function makes, nor the buffers that it keeps in use.
void* note_extension(void* function, const char* name) {
  if (function && (std::strstr(name, "Command") || std::strstr(name, "Semaphore"))) {
    extensions_may_enqueue = true;
    for (const auto& context : watched_contexts()) stop_saving(*context);
  }
  return function;
}

}  // namespace

std::shared_ptr<WatchedContext> watched(cl_context context) {
  return context_registry().share(context);
}

std::shared_ptr<WatchedQueue> watched(cl_command_queue queue) {
  return queue_registry().share(queue);
}

std::vector<std::shared_ptr<WatchedContext>> watched_contexts() {
  return context_registry().share_all();
}

std::shared_ptr<tunesmith::QueueHandle> own_queue_of(WatchedContext& context) {
  std::shared_ptr<tunesmith::QueueHandle> fresh;  // dies after the lock
  std::unique_lock lock(context.mutex);
  if (context.own_queue || context.is_released) return context.own_queue;
  lock.unlock();
  const MovedTo driver;
  fresh = std::make_shared<tunesmith::QueueHandle>(
      clCreateCommandQueue(context.handle, context.devices[0], 0, nullptr));
  lock.lock();
  if (fresh->get() && !context.own_queue && !context.is_released) context.own_queue = fresh;
  return context.own_queue;
}

bool give_back_memory(WatchedContext& context) {
  std::unique_lock lock(context.mutex);
  const auto pinned = std::move(context.pinned);  // a transfer that is under way keeps it
  lock.unlock();
  return release_idle_buffers(context) || pinned.use_count() == 1;
}

void watch_contexts(Hooks& hooks) {
  if (!is_ever_on(&Savings::buffers) && !is_ever_on(&Savings::threads)) return;
  hooks.add<clCreateContext>([](auto... all) { return watch_context(clCreateContext(all...)); });
  hooks.add<clCreateContextFromType>(
      [](auto... all) { return watch_context(clCreateContextFromType(all...)); });
  hooks.add<clRetainContext>([](cl_context handle) {
    const cl_int code = clRetainContext(handle);
    if (code == CL_SUCCESS) context_registry().add_reference(handle);
    return code;
  });
  hooks.add<clReleaseContext>([](cl_context handle) {
    drop_reference(handle);
    return clReleaseContext(handle);
  });
  hooks.add<clGetContextInfo>(get_watched_context_info);
  hooks.add<clCreateCommandQueue>([](cl_context owner, cl_device_id device, auto... rest) {
    return watch_queue(clCreateCommandQueue(owner, device, rest...), owner, device);
  });
  hooks.add<clCreateCommandQueueWithProperties>([](cl_context owner, cl_device_id device,
                                                   auto... rest) {
    return watch_queue(clCreateCommandQueueWithProperties(owner, device, rest...), owner, device);
  });
  hooks.add<clRetainCommandQueue>(retain_watched_queue);
  hooks.add<clReleaseCommandQueue>(release_watched_queue);
  hooks.add<clGetCommandQueueInfo>(get_watched_queue_info);
  hooks.add<clSetCommandQueueProperty>(set_watched_queue_property);
  hooks.add<clCreateUserEvent>(create_watched_user_event);
  hooks.add<clSetUserEventStatus>(set_watched_user_event);
  hooks.add<clGetExtensionFunctionAddress>(
      [](const char* name) { return note_extension(clGetExtensionFunctionAddress(name), name); });
  hooks.add<clGetExtensionFunctionAddressForPlatform>(
      [](cl_platform_id platform, const char* name) {
        return note_extension(clGetExtensionFunctionAddressForPlatform(platform, name), name);
      });
}

}  // namespace interposer
