#pragma once

#include <atomic>
#include <cstdint>
#include <functional>
#include <map>
#include <mutex>
#include <utility>

#include "device.hpp"

struct Meter {
  std::atomic<size_t> bytes{0}, creations{0}, writes{0};
  size_t limit = SIZE_MAX;
  bool allocates_late = false;  // then a write fails, and not the creation
  size_t failing_write = 0;
  std::function<void(size_t offset, cl_event* event)> after_write;

  std::mutex mutex;
  std::map<cl_mem, size_t> sizes;
};

extern Meter meter;
