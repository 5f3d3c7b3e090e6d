#include "staging.hpp"

#include <chrono>
#include <thread>

#include "copy_threads.hpp"
#include "counts.hpp"
#include "event_times.hpp"
#include "per_process.hpp"

namespace interposer {

/// A driver pins the memory of a mapped buffer with CL_MEM_ALLOC_HOST_PTR.
struct PinnedMemory {
  std::shared_ptr<tunesmith::QueueHandle> queue;
  tunesmith::MemoryHandle buffer;
  Slots slots{};

  ~PinnedMemory() {
    const MovedTo driver;
    cl_event event;
    if (slots.start &&
        !clEnqueueUnmapMemObject(queue->get(), buffer.get(), slots.start, 0, nullptr, &event)) {
      const EventHandle unmapped(event);
      if (!is_in_program_callback()) wait_for(unmapped);
    }
    buffer = {};
  }
};

namespace {

constexpr size_t slot_count = 4;

/// How long a call that need not block waits to see whether its queue is idle.
constexpr std::chrono::microseconds idle_queue_patience(100);

std::shared_ptr<PinnedMemory> pinned_memory_of(WatchedContext& context, const Savings& savings) {
  std::shared_ptr<PinnedMemory> fresh, unfit;  // they die after the lock
  std::unique_lock lock(context.mutex);
  // A user event may be set by a call that waits for ours, or may fail only some of our pieces.
  if (!context.unset_user_events.empty() || context.has_unseen_commands) return nullptr;
  if (context.pinned && context.pinned->slots.bytes_each == savings.piece) return context.pinned;
  unfit = std::move(context.pinned);
  lock.unlock();
  const MovedTo driver;
  const size_t bytes = slot_count * savings.piece;
  fresh = std::make_shared<PinnedMemory>();
  if (!(fresh->queue = own_queue_of(context))) return nullptr;
  fresh->buffer = tunesmith::MemoryHandle(clCreateBuffer(
      context.handle, CL_MEM_READ_WRITE | CL_MEM_ALLOC_HOST_PTR, bytes, nullptr, nullptr));
  if (!fresh->buffer.get()) return nullptr;
  void* const start =
      clEnqueueMapBuffer(fresh->queue->get(), fresh->buffer.get(), CL_TRUE,
                         CL_MAP_READ | CL_MAP_WRITE, 0, bytes, 0, nullptr, nullptr, nullptr);
  fresh->slots = {static_cast<char*>(start), slot_count, savings.piece};
  lock.lock();
  if (start && !context.is_released) context.pinned = fresh;
  return context.pinned;
}

std::vector<Piece> planned_pieces(const Transfer& transfer, size_t most_bytes) {
  const Triple extent = transfer.host.extent;
  std::vector<Piece> pieces = pieces_of(extent, most_bytes, transfer.element);
  if (extent[0] == transfer.host.bytes() && transfer.element == 1) taper(pieces, transfer.is_read);
  return pieces;
}

class Pipeline;

struct StagingState {
  std::atomic<bool> is_taken{false};  // one transfer at a time has the threads
  std::atomic<cl_command_queue> queue{nullptr};
  std::recursive_mutex enqueueing;  // some drivers run callbacks within an enqueue
  std::atomic<std::uint64_t> large_bytes{0};
  Pipeline* pipeline = nullptr;
  std::atomic<unsigned> calls[61] = {};  // that are under way, by a hash of their queue

  std::atomic<unsigned>& calls_on(cl_command_queue any) {
    return calls[reinterpret_cast<std::uintptr_t>(any) % std::size(calls)];
  }
};

class Pipeline {
 public:
  Pipeline(const Transfer& transfer, cl_command_queue queue, Slots slots, const Savings& savings)
      : queue(queue),
        transfer_(transfer),
        slots_(slots),
        threads_(savings.threads),
        pieces_(planned_pieces(transfer, slots.bytes_each)),
        events_(pieces_.size()),
        copy_(transfer.is_read, transfer.host, pieces_, slots, savings.stream) {}

  bool run(const CommandOptions& options) {
    if (!begin(options)) return false;
    const bool is_moved = transfer_.is_read ? read() : write();
    {
      const std::lock_guard lock(state_.enqueueing);
      state_.pipeline = nullptr;
    }
    // Until then the device may use the slots, or the program's memory.
    const bool has_ended = enqueued_ && wait_for(events_[enqueued_ - 1]);
    if (!is_moved || !has_ended || has_failed_) return false;
    if (options.event) {
      clRetainEvent(*options.event = events_.back().get());
      const auto flags = info_or_zero<cl_ulong>(clGetCommandQueueInfo, queue, CL_QUEUE_PROPERTIES);
      if (flags & CL_QUEUE_PROFILING_ENABLE) backdate(events_.back().get(), events_.front().get());
    }
    return true;
  }

  /// Straight from or to the program's memory.
  void enqueue_the_rest() {
    while (enqueued_ < pieces_.size() && !has_failed_) {
      const Piece& piece = pieces_[enqueued_];
      HostRegion memory = transfer_.host;
      memory.start = memory.at(piece.origin);
      enqueue_next(memory);
    }
  }

  const cl_command_queue queue;

 private:
  /// The gate completes when the program's command would have started.
  bool begin(const CommandOptions& options) {
    const std::lock_guard lock(state_.enqueueing);
    cl_event gate;
    if (state_.calls_on(queue) > 1 ||
        clEnqueueMarkerWithWaitList(queue, options.wait_count, options.waits, &gate)) {
      return false;
    }
    gate_ = EventHandle(gate);
    state_.pipeline = this;
    return true;
  }

  void enqueue_next(const HostRegion& memory) {
    const size_t index = enqueued_++;
    cl_event event = nullptr;
    if (transfer_.enqueue(pieces_[index], memory, &event) == CL_SUCCESS) {
      events_[index] = EventHandle(event);
    } else {
      has_failed_ = true;
      enqueued_ = index;
    }
  }

  /// Returns false if another thread has enqueued the rest, or the driver refuses.
  bool send_next() {
    const std::lock_guard lock(state_.enqueueing);
    if (sent_ != enqueued_ || sent_ == pieces_.size() || has_failed_) return false;
    enqueue_next(HostRegion::packed(slots_.of_piece(sent_), pieces_[sent_].extent));
    if (has_failed_) return false;
    ++sent_;
    clFlush(queue);
    return true;
  }

  /// Copies a piece. Piece `i` may be copied once the device has moved piece `i - lead`.
  bool copy_piece(size_t index, size_t lead, CopyThreads::Shift& shift) {
    while (!copy_.is_copied(index)) {
      const bool is_next_sent = allowed_ < pieces_.size() && allowed_ - lead < sent_;
      const bool is_moved = is_next_sent && is_complete(events_[allowed_ - lead]);
      if (is_moved || allowed_ == index) {
        if (!is_moved && !wait_for(events_[allowed_ - lead])) return false;
        copy_.allow(++allowed_);
        shift.announce();
      } else if (!copy_.copy_a_chunk() && (shift.has_helpers() || !copy_.populate_a_block())) {
        std::this_thread::yield();
      }
    }
    return true;
  }

  bool read() {
    CopyThreads::Shift shift(copy_, threads_);
    while (sent_ < slots_.count && send_next()) continue;
    while (!shift.has_helpers() && !is_complete(gate_) && copy_.populate_a_block()) continue;
    if (!wait_for(gate_)) return false;
    for (size_t index = 0; index < sent_; ++index) {
      if (!copy_piece(index, 0, shift)) return false;
      send_next();
    }
    return true;
  }

  bool write() {
    CopyThreads::Shift shift(copy_, threads_);  // they wake up while we wait
    if (!wait_for(gate_)) return false;         // an earlier command may be filling the source
    copy_.allow(allowed_ = std::min(slots_.count, pieces_.size()));
    shift.announce();
    do {
      if (!copy_piece(sent_, slots_.count, shift)) return false;
    } while (send_next() && sent_ < pieces_.size());
    return true;
  }

  StagingState& state_ = per_process<StagingState>();
  const Transfer& transfer_;
  const Slots slots_;
  const size_t threads_;
  const std::vector<Piece> pieces_;
  std::vector<EventHandle> events_;
  EventHandle gate_;
  HostCopy copy_;
  size_t allowed_ = 0;   // pieces that may be copied
  size_t sent_ = 0;      // pieces that were enqueued with a slot
  size_t enqueued_ = 0;  // with or without; other threads change this and the next
  bool has_failed_ = false;
};

bool is_idle(cl_command_queue queue) {
  const EventHandle marker = marker_in(queue);
  const auto deadline = std::chrono::steady_clock::now() + idle_queue_patience;
  while (!is_complete(marker)) {
    if (std::chrono::steady_clock::now() > deadline) return false;
    std::this_thread::yield();
  }
  return true;
}

/// Whether the command is sure to run, and one that need not block would not have to wait.
bool can_start(cl_command_queue queue, const CommandOptions& options) {
  if ((options.wait_count == 0) != (options.waits == nullptr)) return false;
  for (cl_uint i = 0; i < options.wait_count; ++i) {
    const cl_int status = status_of(options.waits[i]);
    if (status < CL_COMPLETE || (status > CL_COMPLETE && !options.is_blocking)) return false;
  }
  return options.is_blocking || is_idle(queue);
}

}  // namespace

bool is_worth_staging(const Savings& savings, size_t bytes) {
  if (!savings.threads || bytes < std::max<size_t>(savings.threshold, 1)) return false;
  return (per_process<StagingState>().large_bytes += bytes) > savings.after;
}

bool stage(const Transfer& transfer, WatchedContext& context, cl_command_queue queue,
           const Savings& savings, const CommandOptions& options) {
  StagingState& state = per_process<StagingState>();
  if (is_in_program_callback() || state.is_taken.exchange(true)) return false;
  bool is_done = false;
  const auto pinned = pinned_memory_of(context, savings);
  if (pinned && can_start(queue, options)) {
    state.queue = queue;
    is_done = Pipeline(transfer, queue, pinned->slots, savings).run(options);
    state.queue = nullptr;
  }
  state.is_taken = false;
  saving_counts().staged_transfers += is_done;
  saving_counts().staged_bytes += is_done ? transfer.host.bytes() : 0;
  return is_done;
}

CallOnQueue::CallOnQueue(cl_command_queue queue)
    : calls_(per_process<StagingState>().calls_on(queue)) {
  StagingState& state = per_process<StagingState>();
  ++calls_;
  if (state.queue != queue) return;
  const std::lock_guard lock(state.enqueueing);
  if (state.pipeline && state.pipeline->queue == queue) state.pipeline->enqueue_the_rest();
}

}  // namespace interposer
