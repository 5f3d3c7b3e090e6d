#include "cores.hpp"

#include <sched.h>

#include <algorithm>
#include <cstdio>
#include <cstring>
#include <string>

namespace interposer {
namespace {

/// Reads up to two numbers. One that is missing, or is `max`, stays as it was.
void read_numbers(const std::string& path, long& first, long& second) {
  if (std::FILE* const file = std::fopen(path.c_str(), "re")) {
    [[maybe_unused]] const int count = std::fscanf(file, "%ld %ld", &first, &second);
    std::fclose(file);
  }
}

/// Of a group and those above it, under either version of control groups.
size_t least_quota(std::string group, size_t cores) {
  for (;; group.erase(group.rfind('/'))) {
    long quota = -1, period = 0, unused;
    read_numbers("/sys/fs/cgroup" + group + "/cpu.max", quota, period);
    read_numbers("/sys/fs/cgroup/cpu" + group + "/cpu.cfs_quota_us", quota, unused);
    read_numbers("/sys/fs/cgroup/cpu" + group + "/cpu.cfs_period_us", period, unused);
    if (quota > 0 && period > 0) cores = std::clamp<size_t>(quota / period, 1, cores);
    if (group.find('/') == group.npos) return cores;
  }
}

}  // namespace

size_t usable_cores() {
  cpu_set_t allowed[8];  // for 8,192 processors
  if (sched_getaffinity(0, sizeof allowed, allowed)) return 1;
  size_t cores = CPU_COUNT_S(sizeof allowed, allowed);
  if (std::FILE* const groups = std::fopen("/proc/self/cgroup", "re")) {
    char line[4096];  // as in `0::/user.slice`, or `3:cpu,cpuacct:/job`
    while (std::fscanf(groups, " %4095[^\n]", line) == 1) {
      const char* const path = std::strstr(line, ":/");
      const bool has_quota =
          std::strstr(line, "::/") || std::strstr(line, "cpu,") || std::strstr(line, "cpu:");
      if (path && has_quota) cores = least_quota(path + 1, cores);
    }
    std::fclose(groups);
  }
  return cores;
}

}  // namespace interposer
