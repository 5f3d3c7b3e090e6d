#include "copy_threads.hpp"

#include <linux/futex.h>
#include <signal.h>
#include <sys/syscall.h>
#include <unistd.h>

#include <chrono>
#include <climits>
#include <thread>

#include "cores.hpp"
#include "per_process.hpp"

namespace interposer {
namespace {

/// Waking a thread takes about as long as a piece does, and transfers often come in a row.
constexpr std::chrono::microseconds spinning_time(150);

/// Leaves the core to its other hardware thread for a moment.
void relax() {
#ifdef __SSE2__
  __builtin_ia32_pause();
#endif
}

}  // namespace

CopyThreads::Shift::Shift(HostCopy& copy, size_t threads) : threads_(per_process<CopyThreads>()) {
  threads_.wanted_ = threads;
  threads_.copy_ = &copy;
  threads_.start_helpers(threads);
  announce();
}

CopyThreads::Shift::~Shift() {
  threads_.copy_ = nullptr;
  while (threads_.working_) std::this_thread::yield();
}

void CopyThreads::start_helpers(size_t threads) {
  if (threads <= most_asked_) return;
  most_asked_ = threads;
  threads = std::min(threads, usable_cores());
  // The program's signals are for its own threads. A fault must still reach its handler.
  sigset_t blocked, before;
  sigfillset(&blocked);
  sigdelset(&blocked, SIGSEGV);
  sigdelset(&blocked, SIGBUS);
  pthread_sigmask(SIG_BLOCK, &blocked, &before);
  const auto run = [](void* self) -> void* { static_cast<CopyThreads*>(self)->help(); };
  for (pthread_t thread; helpers_ + 1 < threads && !pthread_create(&thread, nullptr, run, this);
       ++helpers_) {
    pthread_setname_np(thread, "tunesmith copy");
    pthread_detach(thread);
  }
  pthread_sigmask(SIG_SETMASK, &before, nullptr);
}

void CopyThreads::help() {
  for (const size_t number = ++numbered_;;) {
    const unsigned seen = news_;
    const bool is_wanted = number < wanted_;
    ++working_;
    while (HostCopy* const copy = is_wanted ? copy_.load() : nullptr) {
      if (copy->copy_a_chunk()) continue;
      if (!copy->populate_a_block()) break;
      announce();
    }
    --working_;
    await_news(seen, is_wanted);
  }
}

void CopyThreads::await_news(unsigned seen, bool may_spin) {
  const auto bedtime = std::chrono::steady_clock::now() + spinning_time;
  while (may_spin && std::chrono::steady_clock::now() < bedtime) {
    for (int i = 0; i < 100; ++i) {
      if (news_ != seen) return;
      relax();
    }
    std::this_thread::yield();
  }
  ++sleeping_;
  syscall(SYS_futex, &news_, FUTEX_WAIT_PRIVATE, seen, nullptr, nullptr, 0);
  --sleeping_;
}

void CopyThreads::announce() {
  ++news_;
  // Unlike a condition variable, this wakes them without a lock that each would wait for.
  if (sleeping_) syscall(SYS_futex, &news_, FUTEX_WAKE_PRIVATE, INT_MAX, nullptr, nullptr, 0);
}

}  // namespace interposer
