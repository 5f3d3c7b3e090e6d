// How often each saving was made. TUNESMITH_STATISTICS prints that when the program ends.
#pragma once

#include <atomic>

namespace interposer {

struct SavingCounts {
  SavingCounts();
  std::atomic<unsigned long long> created_buffers{0}, reused_buffers{0};
  std::atomic<unsigned long long> staged_transfers{0}, staged_bytes{0};
};

SavingCounts& saving_counts();

}  // namespace interposer
