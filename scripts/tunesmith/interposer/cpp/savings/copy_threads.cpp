#include "copy_threads.hpp"

#include <signal.h>

#include <chrono>
#include <thread>

#include "cores.hpp"
#include "per_process.hpp"

namespace interposer {

CopyThreads::Shift::Shift(HostCopy& copy, const Savings& savings)
    : threads_(per_process<CopyThreads>()) {
  threads_.spin_ = savings.spin;
  threads_.wanted_ = savings.threads;
  threads_.copy_ = &copy;
  threads_.start_helpers(savings.threads);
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
    pthread_detach(thread);
  }
  pthread_sigmask(SIG_SETMASK, &before, nullptr);
}

void CopyThreads::help() {
  pthread_setname_np(pthread_self(), "tunesmith copy");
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
  const auto bedtime = std::chrono::steady_clock::now() + std::chrono::microseconds(spin_);
  while (may_spin && std::chrono::steady_clock::now() < bedtime) {
    if (news_ != seen) return;
    std::this_thread::yield();
  }
  std::unique_lock lock(mutex_);
  ++sleeping_;
  has_news_.wait(lock, [&] { return news_ != seen; });
  --sleeping_;
  lock.unlock();
  // Each wakes two more, so that the program's thread pays for one.
  has_news_.notify_one();
  has_news_.notify_one();
}

void CopyThreads::announce() {
  ++news_;
  if (!sleeping_) return;
  std::unique_lock{mutex_}.unlock();  // a thread that was about to sleep does so now
  has_news_.notify_one();
}

}  // namespace interposer
