// State that a forked child must not share: it has none of its parent's threads, and its copies of
// the parent's locks may be held for ever.
#pragma once

#include <pthread.h>

#include <atomic>

namespace interposer {

/// Made anew in a child. It is never destroyed, since programs call OpenCL from exit handlers.
template <class State>
State& per_process() {
  static std::atomic<State*> only;
  State* known = only.load(std::memory_order_acquire);
  if (known) return *known;
  pthread_atfork(nullptr, nullptr, [] { only = nullptr; });
  State* const fresh = new State;
  if (only.compare_exchange_strong(known, fresh)) return *fresh;
  delete fresh;
  return *known;
}

}  // namespace interposer
