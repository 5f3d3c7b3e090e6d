#include "counts.hpp"

#include <cstdio>
#include <cstdlib>
#include <string_view>

#include "per_process.hpp"

namespace interposer {
namespace {

void print_saving_counts() {
  const SavingCounts& it = saving_counts();
  if (!it.created_buffers && !it.staged_transfers) return;
  std::fprintf(stderr,
               "tunesmith: %llu of %llu buffers were reused; %llu transfers, of %.1f MB, went "
               "through pinned memory\n",
               it.reused_buffers.load(), it.created_buffers.load(), it.staged_transfers.load(),
               it.staged_bytes / 1e6);
}

}  // namespace

SavingCounts::SavingCounts() {
  static std::atomic<bool> is_registered;
  const char* const asked = std::getenv("TUNESMITH_STATISTICS");
  if (!asked || !*asked || asked == std::string_view("0")) return;
  if (!is_registered.exchange(true)) std::atexit(print_saving_counts);
}

SavingCounts& saving_counts() { return per_process<SavingCounts>(); }

}  // namespace interposer
