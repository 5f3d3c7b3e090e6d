// A buffer is cleared when it is reused. In a context with a sole queue, the clearing is a command
// of that queue, after those of the buffer's last owner, so nobody waits. Otherwise a release puts
// a marker into every queue, and the buffer is idle until all those have completed.
#include "buffers.hpp"

#include "buffer_pool.hpp"
#include "chain/hooks.hpp"
#include "counts.hpp"
#include "derived_memory.hpp"
#include "per_process.hpp"
#include "tracking/registry.hpp"

namespace interposer {
namespace {

struct CountedMemory {
  std::shared_ptr<Allocation> allocation;  // a sub-buffer shares its parent's
  std::shared_ptr<WatchedContext> context;
  cl_mem_flags flags = 0;
  bool is_for_overwriting = false;  // so will its next owner be, who cannot use the sole queue
  std::atomic<bool> is_reusable{false};
  std::atomic<int> maps{0};
};

constexpr auto counted_memories = per_process<Registry<cl_mem, CountedMemory>>;

bool reuses_buffers(const WatchedContext& context) {
  return context.savings->buffers && context.devices.size() == 1;
}

std::shared_ptr<CountedMemory> count_memory(cl_mem handle, std::shared_ptr<Allocation> allocation) {
  const auto memory = std::make_shared<CountedMemory>();
  memory->allocation = std::move(allocation);
  counted_memories().add(handle, memory);
  return memory;
}

cl_int enqueue_clear(cl_command_queue queue, cl_mem buffer, size_t bytes, cl_event* event) {
  const MovedTo driver;
  const cl_uint zero = 0;
  return clEnqueueFillBuffer(queue, buffer, &zero, bytes % 4 ? 1 : 4, 0, bytes, 0, nullptr, event);
}

BufferPool::Taken take_cleared(WatchedContext& context, cl_mem_flags flags, size_t bytes) {
  std::unique_lock lock(context.mutex);
  const auto sole = context.sole_queue.lock();
  lock.unlock();
  std::unique_lock clearing(context.clearing, std::defer_lock);
  if (!sole && (is_in_program_callback() || !clearing.try_lock())) return {};
  const BufferPool::Taken taken = BufferPool::take(context, flags, bytes, sole != nullptr);
  if (!taken.handle) return {};
  bool is_cleared = false;
  if (sole) {
    is_cleared = enqueue_clear(sole->handle.get(), taken.handle, bytes, nullptr) == CL_SUCCESS;
    const std::lock_guard again(context.mutex);
    is_cleared &= context.sole_queue.lock() == sole;  // or no other queue would wait for it
    context.has_clears_in_sole_queue |= is_cleared;
  } else if (const auto own = own_queue_of(context)) {
    cl_event event;
    is_cleared = enqueue_clear(own->get(), taken.handle, bytes, &event) == CL_SUCCESS &&
                 wait_for(EventHandle(event));
  }
  if (is_cleared) return taken;
  clReleaseMemObject(taken.handle);
  return {};
}

/// `create` asks the driver for a new one.
template <class Create>
cl_mem provide_buffer(const std::shared_ptr<WatchedContext>& context, cl_mem_flags flags,
                      size_t bytes, bool is_reusable, bool is_for_overwriting, Create create) {
  BufferPool::Taken buffer;
  if (is_reusable) {
    buffer = is_for_overwriting ? BufferPool::take(*context, flags, bytes, false)
                                : take_cleared(*context, flags, bytes);
  }
  saving_counts().reused_buffers += buffer.handle != nullptr;
  if (!buffer.handle) {
    buffer.allocation = std::make_shared<Allocation>(context->devices[0], bytes);
    buffer.handle = create();
  }
  if (!buffer.handle) {
    buffer.allocation.reset();
    BufferPool::make_room_for_anything();  // the peak was raised for nothing
    return nullptr;
  }
  ++saving_counts().created_buffers;
  const auto memory = count_memory(buffer.handle, std::move(buffer.allocation));
  memory->context = context;
  memory->flags = flags;
  memory->is_for_overwriting = is_for_overwriting;
  memory->is_reusable = is_reusable;
  return buffer.handle;
}

template <class Create>
cl_mem create_counted_buffer(cl_context owner, cl_mem_flags flags, size_t bytes, bool is_plain,
                             cl_int* error, Create create) {
  const auto context = watched(owner);
  if (!context || !reuses_buffers(*context)) {
    BufferPool::make_room_for_anything();
    return create();
  }
  if (error) *error = CL_SUCCESS;
  return provide_buffer(context, flags, bytes, is_plain && !(flags & ~access_flags), false, create);
}

void never_reuse(cl_mem handle) {
  if (const auto memory = counted_memories().share(handle)) memory->is_reusable = false;
}

/// An image, a pipe or a sub-buffer. One with a parent keeps the parent's memory in use.
cl_mem count_other_memory(cl_mem handle, cl_mem parent) {
  if (!handle) return nullptr;
  const auto context =
      watched(info_or_zero<cl_context>(clGetMemObjectInfo, handle, CL_MEM_CONTEXT));
  if (const auto whole = counted_memories().share(parent)) {
    whole->is_reusable = false;
    count_memory(handle, whole->allocation);
  } else if (context && reuses_buffers(*context)) {
    const auto bytes = info_or_zero<size_t>(clGetMemObjectInfo, handle, CL_MEM_SIZE);
    count_memory(handle, std::make_shared<Allocation>(context->devices[0], bytes));
  } else {
    BufferPool::make_room_for_anything();
  }
  return handle;
}

/// Returns whether the pool has taken over the program's last reference.
bool keep_for_reuse(cl_mem handle, CountedMemory& memory) {
  if (!memory.is_reusable || memory.maps) return false;
  WatchedContext& context = *memory.context;
  IdleBuffer idle{handle, context.handle, memory.flags, memory.allocation->bytes, {}};
  std::vector<std::shared_ptr<WatchedQueue>> queues;
  std::unique_lock lock(context.mutex);
  if (!context.may_hold_buffers()) return false;
  if (context.sole_queue.expired() && !context.savings->queues) return false;
  const bool relies_on_order = !context.sole_queue.expired() && !memory.is_for_overwriting;
  if (!relies_on_order) {
    idle.ends = context.leftovers;
    for (const auto& each : context.queues) queues.push_back(each.lock());
  }
  lock.unlock();
  for (const auto& queue : queues) {
    const MovedTo driver;
    idle.ends->push_back(std::make_shared<EventHandle>(marker_in(queue->handle.get())));
    if (!idle.ends->back()->get()) return false;
  }
  BufferPool::add(std::move(idle), *memory.allocation);
  lock.lock();
  const bool has_changed =
      !context.may_hold_buffers() || (relies_on_order && context.sole_queue.expired());
  lock.unlock();
  if (has_changed) release_idle_buffers(context);
  return true;
}

cl_int release_counted_memory(cl_mem handle) {
  if (!counted_memories().references(handle) && BufferPool::holds(handle))
    return CL_INVALID_MEM_OBJECT;
  const auto memory = counted_memories().drop_reference(handle);
  return memory && keep_for_reuse(handle, *memory) ? CL_SUCCESS : clReleaseMemObject(handle);
}

cl_int retain_counted_memory(cl_mem handle) {
  const bool is_freed = !counted_memories().add_reference(handle) && BufferPool::holds(handle);
  return is_freed ? CL_INVALID_MEM_OBJECT : clRetainMemObject(handle);
}

cl_int get_counted_memory_info(cl_mem handle, cl_uint what, size_t room, void* answer,
                               size_t* size) {
  const cl_int code = clGetMemObjectInfo(handle, what, room, answer, size);
  if (code || !answer || what != CL_MEM_REFERENCE_COUNT) return code;
  const auto memory = counted_memories().share(handle);
  // Some drivers count the commands of its last owner, and our clearing.
  if (memory && memory->is_reusable && !memory->maps) {
    *static_cast<cl_uint*>(answer) = counted_memories().references(handle);
  }
  return code;
}

void count_maps(cl_mem handle, int change) {
  if (const auto memory = counted_memories().share(handle)) memory->maps += change;
}

}  // namespace

cl_mem create_buffer_to_overwrite(const std::shared_ptr<WatchedContext>& context,
                                  cl_mem_flags flags, size_t bytes) {
  const MovedTo driver;
  const auto create = [&] {
    return clCreateBuffer(context->handle, flags, bytes, nullptr, nullptr);
  };
  if (!reuses_buffers(*context)) return create();
  return provide_buffer(context, flags, bytes, true, true, create);
}

void reuse_buffers(Hooks& hooks) {
  if (!is_ever_on(&Savings::buffers)) return;
  hooks.add<clCreateBuffer>([](cl_context owner, cl_mem_flags flags, size_t bytes, void* host,
                               cl_int* error) {
    return create_counted_buffer(owner, flags, bytes, !host, error,
                                 [&] { return clCreateBuffer(owner, flags, bytes, host, error); });
  });
  hooks.add<clCreateBufferWithProperties>([](cl_context owner, const cl_ulong* properties,
                                             cl_mem_flags flags, size_t bytes, void* host,
                                             cl_int* error) {
    return create_counted_buffer(owner, flags, bytes, !host && !properties, error, [&] {
      return clCreateBufferWithProperties(owner, properties, flags, bytes, host, error);
    });
  });
  follow_derived_memory<count_other_memory>(hooks);
  hooks.add<clCreateImage2D>(
      [](auto... all) { return count_other_memory(clCreateImage2D(all...), nullptr); });
  hooks.add<clCreateImage3D>(
      [](auto... all) { return count_other_memory(clCreateImage3D(all...), nullptr); });
  hooks.add<clCreatePipe>(
      [](auto... all) { return count_other_memory(clCreatePipe(all...), nullptr); });
  hooks.add<clSVMAlloc>([](auto... all) {
    BufferPool::make_room_for_anything();
    return clSVMAlloc(all...);
  });
  hooks.add<clRetainMemObject>(retain_counted_memory);
  hooks.add<clReleaseMemObject>(release_counted_memory);
  hooks.add<clGetMemObjectInfo>(get_counted_memory_info);
  hooks.add<clSetMemObjectDestructorCallback>([](cl_mem handle, auto... rest) {
    never_reuse(handle);
    return clSetMemObjectDestructorCallback(handle, rest...);
  });
  hooks.add<clEnqueueMapBuffer>([](cl_command_queue queue, cl_mem handle, auto... rest) {
    void* const mapped = clEnqueueMapBuffer(queue, handle, rest...);
    if (mapped) count_maps(handle, 1);
    return mapped;
  });
  hooks.add<clEnqueueUnmapMemObject>([](cl_command_queue queue, cl_mem handle, auto... rest) {
    const cl_int code = clEnqueueUnmapMemObject(queue, handle, rest...);
    if (code == CL_SUCCESS) count_maps(handle, -1);
    return code;
  });
}

}  // namespace interposer
