// What the runtime's test programs share.
#pragma once
#define CL_TARGET_OPENCL_VERSION 120
#include <tunesmith/runtime.hpp>

#include <iostream>
#include <numeric>
#include <thread>

using namespace tunesmith;
namespace fs = std::filesystem;

#define EXPECT(condition) \
  ((condition) ? void()   \
               : throw std::logic_error("line " + std::to_string(__LINE__) + ": " #condition))

template <class Expected = Error, class Action>
bool throws(std::string_view words, Action action) {
  try {
    action();
  } catch (const Expected& error) {
    if (std::string_view(error.what()).find(words) != std::string_view::npos) return true;
    std::cout << error.what() << '\n';
  }
  return false;
}

struct Machine {
  cl_device_id device;
  ContextHandle context;
  QueueHandle queue;

  explicit Machine(cl_command_queue_properties properties = 0) {
    cl_platform_id platform;
    check(clGetPlatformIDs(1, &platform, nullptr), "clGetPlatformIDs");
    check(clGetDeviceIDs(platform, CL_DEVICE_TYPE_ALL, 1, &device, nullptr), "clGetDeviceIDs");
    context = ContextHandle(clCreateContext(nullptr, 1, &device, nullptr, nullptr, nullptr));
    queue = QueueHandle(clCreateCommandQueue(context.get(), device, properties, nullptr));
  }

  Runtime runtime(RuntimeOptions options = {}) const {
    return Runtime(context.get(), device, queue.get(), std::move(options));
  }

  template <class T>
  MemoryHandle upload(std::vector<T> data) const {
    return MemoryHandle(clCreateBuffer(context.get(), CL_MEM_COPY_HOST_PTR, data.size() * sizeof(T),
                                       data.data(), nullptr));
  }

  template <class T>
  std::vector<T> download(const MemoryHandle& buffer, std::size_t count) const {
    std::vector<T> data(count);
    clFinish(queue.get());
    check(clEnqueueReadBuffer(queue.get(), buffer.get(), CL_TRUE, 0, count * sizeof(T), data.data(),
                              0, nullptr, nullptr),
          "clEnqueueReadBuffer");
    return data;
  }
};

inline std::vector<int> ints(std::size_t count, int value) {
  return std::vector<int>(count, value);
}
