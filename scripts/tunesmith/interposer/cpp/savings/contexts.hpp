// The contexts whose devices get savings, with their queues and their user events.
#pragma once

#include <memory>
#include <mutex>
#include <unordered_set>
#include <vector>

#include "chain/callbacks.hpp"
#include "events.hpp"
#include "settings.hpp"

namespace interposer {

struct WatchedContext;
struct PinnedMemory;

/// It holds the program's last reference, so the queue stays valid while another thread uses it.
struct WatchedQueue {
  tunesmith::QueueHandle handle;
  std::shared_ptr<WatchedContext> context;
  const Savings* savings;
  bool is_in_order;
};

/// No OpenCL call is made under `mutex`: a driver's callback may be waiting for it.
struct WatchedContext {
  cl_context handle;
  std::vector<cl_device_id> devices;
  const Savings* savings;  // those of the first device

  std::mutex mutex;
  bool is_released = false;
  bool has_unseen_commands = false;  // they may be anywhere, in any order
  bool had_user_events = false;
  std::unordered_set<cl_event> unset_user_events;
  std::vector<std::weak_ptr<WatchedQueue>> queues;
  /// The ends of the work that was left in queues which the program has released.
  std::vector<std::shared_ptr<EventHandle>> leftovers;
  std::shared_ptr<tunesmith::QueueHandle> own_queue;
  std::shared_ptr<PinnedMemory> pinned;

  /// While the program has one in-order queue and no user event, that queue orders all commands.
  std::weak_ptr<WatchedQueue> sole_queue;
  bool has_clears_in_sole_queue = false;

  /// Giving a buffer back may wait for the device, and so for a user event. Needs `mutex`.
  bool may_hold_buffers() const {
    return !is_released && !has_unseen_commands && unset_user_events.empty();
  }

  std::mutex clearing;        // Intel's runtime can hang when threads wait on one queue together
  std::mutex changing_order;  // held while the context loses its sole queue
  EventHandle end_of_clears;  // a new queue waits for it
};

/// Null for one that gets no savings, or that the program has released.
std::shared_ptr<WatchedContext> watched(cl_context context);
std::shared_ptr<WatchedQueue> watched(cl_command_queue queue);
std::vector<std::shared_ptr<WatchedContext>> watched_contexts();

/// An in-order queue on the first device that the program does not know of, or null.
std::shared_ptr<tunesmith::QueueHandle> own_queue_of(WatchedContext& context);

/// Releases the idle buffers and the pinned memory. Returns whether there were any.
bool give_back_memory(WatchedContext& context);

}  // namespace interposer
