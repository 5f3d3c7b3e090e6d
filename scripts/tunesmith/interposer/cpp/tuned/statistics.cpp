#include "statistics.hpp"

#include <unistd.h>

#include <cstdio>
#include <cstdlib>
#include <map>
#include <mutex>

namespace interposer {
namespace {

struct Statistics {
  const pid_t process = getpid();  // a forked child must not print its parent's
  std::mutex mutex;
  std::map<std::string, std::map<const char*, unsigned long long>> launches;
};

Statistics* statistics() {
  static Statistics* const only = []() -> Statistics* {
    const char* const asked = std::getenv("TUNESMITH_STATISTICS");
    if (!asked || !*asked || asked == std::string("0")) return nullptr;
    std::atexit([] {
      Statistics& it = *statistics();
      if (it.process != getpid()) return;
      const std::lock_guard lock(it.mutex);
      unsigned long long tuned = 0, all = 0;
      std::string lines;
      for (const auto& [kernel, by_reason] : it.launches) {
        for (const auto& [reason, count] : by_reason) {
          all += count;
          tuned += reason ? 0 : count;
          lines += "  " + kernel + ": " + std::to_string(count);
          lines += reason ? std::string(" passed through: ") + reason + '\n' : " tuned\n";
        }
      }
      std::fprintf(stderr, "tunesmith: %llu of %llu launches were tuned\n%s", tuned, all,
                   lines.c_str());
    });
    return new Statistics;
  }();
  return only;
}

}  // namespace

bool are_statistics_wanted() { return statistics(); }

void count_launch(const std::string& kernel, const char* reason) {
  Statistics* const it = statistics();
  if (!it) return;
  const std::lock_guard lock(it->mutex);
  ++it->launches[kernel][reason];
}

}  // namespace interposer
