// Move a transfer through pinned memory in pieces, so that the host copies some while the device
// moves others. It is over when the call returns, and may be repeated if it fails halfway.
#pragma once

#include <functional>

#include "contexts.hpp"
#include "region.hpp"

namespace interposer {

struct Transfer {
  bool is_read;
  HostRegion host;
  size_t element;  // the bytes that a piece must keep together
  /// Enqueues a piece without blocking. `memory` is where the piece lies on the host.
  std::function<cl_int(const Piece& piece, const HostRegion& memory, cl_event* event)> enqueue;
};

struct CommandOptions {
  bool is_blocking;
  cl_uint wait_count;
  const cl_event* waits;
  cl_event* event;
};

/// Pinning memory takes milliseconds, which a program that moves little would never win back.
bool is_worth_staging(const Savings& savings, size_t bytes);

/// Returns false if the driver should get the program's own call.
/// Precondition: the queue is in order, the region is valid, and the caller holds a CallOnQueue.
bool stage(const Transfer& transfer, WatchedContext& context, cl_command_queue queue,
           const Savings& savings, const CommandOptions& options);

/// Lives while a thread enqueues. No command may come between the pieces of a transfer, and making
/// its thread wait could deadlock. So that thread first enqueues the rest of the transfer itself.
class CallOnQueue {
 public:
  explicit CallOnQueue(cl_command_queue queue);
  CallOnQueue(const CallOnQueue&) = delete;
  ~CallOnQueue() { --calls_; }

 private:
  std::atomic<unsigned>& calls_;
};

}  // namespace interposer
