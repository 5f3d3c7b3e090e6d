// The threads that help with one staged transfer at a time. They never call OpenCL.
#pragma once

#include "host_copy.hpp"

namespace interposer {

class CopyThreads {
 public:
  /// The threads work on the copy for as long as this lives. Its own thread counts as one.
  class Shift {
   public:
    Shift(HostCopy& copy, size_t threads);
    Shift(const Shift&) = delete;
    ~Shift();

    /// There is more work now.
    void announce() { threads_.announce(); }
    bool has_helpers() const { return threads_.helpers_ > 0 && threads_.wanted_ > 1; }

   private:
    CopyThreads& threads_;
  };

 private:
  void start_helpers(size_t threads);
  [[noreturn]] void help();
  void await_news(unsigned seen, bool may_spin);
  void announce();

  size_t helpers_ = 0, most_asked_ = 1;
  std::atomic<size_t> wanted_{0}, numbered_{0};
  alignas(64) std::atomic<unsigned> news_{0};
  alignas(64) std::atomic<HostCopy*> copy_{nullptr};
  std::atomic<unsigned> working_{0}, sleeping_{0};
};

}  // namespace interposer
