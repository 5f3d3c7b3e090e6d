// The buffers that the program has freed, and the count of its memory that bounds them.
#pragma once

#include <optional>

#include "contexts.hpp"

namespace interposer {

/// Memory of the program on a device. The pool shrinks to make room for it, so that the two
/// together never exceed the most that the program has had at once.
class Allocation {
 public:
  Allocation(cl_device_id device, size_t bytes);
  Allocation(const Allocation&) = delete;
  ~Allocation();

  const cl_device_id device;
  const size_t bytes;

 private:
  friend class BufferPool;
  Allocation(cl_device_id, size_t, std::adopt_lock_t);
  bool is_counted_ = true;
};

struct IdleBuffer {
  cl_mem handle;
  cl_context context;
  cl_mem_flags flags;
  size_t bytes;
  /// The commands that may use it have ended once these have. Without them, they are all in the
  /// context's sole queue.
  std::optional<std::vector<std::shared_ptr<EventHandle>>> ends;
};

class BufferPool {
 public:
  /// The buffer's memory no longer counts as the program's.
  static void add(IdleBuffer buffer, Allocation& allocation);

  struct Taken {
    cl_mem handle = nullptr;
    std::shared_ptr<Allocation> allocation;
  };

  /// One whose commands have ended or, if that is enough, come earlier in the sole queue.
  static Taken take(const WatchedContext& context, cl_mem_flags flags, size_t bytes,
                    bool may_be_in_sole_queue);

  static bool holds(cl_mem buffer);

  /// Before an allocation that is not counted. The peaks start again from what is in use.
  static void make_room_for_anything();
};

/// Returns whether there were any.
bool release_idle_buffers(const WatchedContext& context);

}  // namespace interposer
