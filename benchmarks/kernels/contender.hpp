// What the benchmark times, and how.
#pragma once

#include <dlfcn.h>

#include <algorithm>
#include <chrono>
#include <functional>
#include <map>
#include <stdexcept>
#include <string>
#include <vector>

using Floats = std::vector<float>;

// Every bundled kernel reads one or two arrays and writes one, which axpy also reads.
struct Task {
  std::string kernel;
  std::map<std::string, long long> size;
  std::vector<Floats> inputs;
  Floats output;
  std::size_t traffic;  // the bytes that a memory-bound kernel moves; otherwise 0

  static constexpr float alpha = 0.75f;
};

struct Contender {
  std::string name;
  std::function<void()> enqueue, finish;
  std::function<Floats()> read;  // empty for a copy, which has no result to compare
};

inline double seconds_for(const Contender& contender, int launches) {
  const auto start = std::chrono::steady_clock::now();
  for (int i = 0; i < launches; ++i) contender.enqueue();
  contender.finish();
  return std::chrono::duration<double>(std::chrono::steady_clock::now() - start).count();
}

// The median time of a launch, over batches in which the contenders take turns.
inline std::vector<double> race(const std::vector<Contender>& contenders) {
  constexpr int rounds = 9;
  constexpr double batch_seconds = 0.01, too_slow_to_repeat = 1;
  std::vector<int> launches;
  for (const Contender& each : contenders) {
    int count = 1;
    while (seconds_for(each, count) < batch_seconds) count *= 2;
    launches.push_back(count);
  }
  std::vector<std::vector<double>> times(contenders.size());
  for (int round = 0; round < rounds; ++round) {
    for (std::size_t i = 0; i < contenders.size(); ++i) {
      if (round > 0 && times[i][0] > too_slow_to_repeat) continue;
      seconds_for(contenders[i], 1);  // a GPU takes a while to change between OpenCL and CUDA
      times[i].push_back(seconds_for(contenders[i], launches[i]) / launches[i]);
    }
  }
  std::vector<double> medians;
  for (std::vector<double>& each : times) {
    std::sort(each.begin(), each.end());
    medians.push_back(each[each.size() / 2]);
  }
  return medians;
}

// A peer's C interface, loaded at run time so that the benchmark builds without it.
class Library {
 public:
  explicit Library(const std::string& path) : handle_(dlopen(path.c_str(), RTLD_NOW)) {
    if (!handle_) throw std::runtime_error(dlerror());
  }

  // The arguments must have exactly the function's types.
  template <class... Arguments>
  void operator()(const char* name, Arguments... arguments) const {
    const auto function = reinterpret_cast<int (*)(Arguments...)>(dlsym(handle_, name));
    if (!function) throw std::runtime_error(dlerror());
    if (const int status = function(arguments...)) {
      throw std::runtime_error(std::string(name) + " failed with " + std::to_string(status));
    }
  }

 private:
  void* handle_;
};
