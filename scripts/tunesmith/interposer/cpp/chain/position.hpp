// Where a thread stands in the chain of handlers. That decides who gets its next OpenCL call.
#pragma once

#include <atomic>
#include <cstddef>

namespace interposer {

inline constexpr std::size_t dispatch_entries = 149;  // as of OpenCL 3.0

/// The number of handlers that this thread has passed. Outside any hook, as on a thread of our
/// own or in a driver's callback, it has passed them all.
using Position = unsigned char;
inline constexpr Position past_all_handlers = 31;

/// Every call reads this several times, so it is reached without a call into the dynamic linker.
/// As a layer, the library takes its few thread-local bytes from the C library's reserve for that.
[[gnu::tls_model("initial-exec")]] inline thread_local Position thread_position = past_all_handlers;

inline Position current_position() { return thread_position; }

/// Moves this thread until the end of the scope. Without an argument, calls go to the driver.
class MovedTo {
 public:
  explicit MovedTo(Position position = past_all_handlers) : before_(thread_position) {
    thread_position = position;
  }
  MovedTo(const MovedTo&) = delete;
  ~MovedTo() { thread_position = before_; }

 private:
  Position before_;
};

struct Link {
  void* hook;
  Position position;
};

/// By slot and position: the next hook, if there is one.
inline Link links[dispatch_entries][past_all_handlers + 1];
inline std::atomic<bool> is_chain_assembled{false};

void assemble_chain();
void* function_after_chain(std::size_t slot);

inline Position start_of_chain() {
  if (!is_chain_assembled) assemble_chain();
  return 0;
}

/// The next hook of a function, or else the driver's function. The thread stands there meanwhile.
class NextLink {
 public:
  explicit NextLink(std::size_t slot) : before_(thread_position) {
    const Link& link = links[slot][before_];
    function = link.hook ? link.hook : function_after_chain(slot);
    thread_position = link.hook ? link.position : past_all_handlers;
  }
  NextLink(const NextLink&) = delete;
  ~NextLink() { thread_position = before_; }

  void* function;  // null without a loader

 private:
  Position before_;
};

}  // namespace interposer
