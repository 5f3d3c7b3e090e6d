#pragma once

#ifndef CL_TARGET_OPENCL_VERSION
#define CL_TARGET_OPENCL_VERSION 300
#endif
#ifdef __APPLE__
#include <OpenCL/opencl.h>
#else
#include <CL/cl.h>
#endif

#include <cstddef>
#include <stdexcept>
#include <string>
#include <string_view>
#include <utility>
#include <vector>

#include "text.hpp"

namespace tunesmith {

class Error : public std::runtime_error {
 public:
  explicit Error(const std::string& message, cl_int opencl_code = CL_SUCCESS)
      : std::runtime_error(message), code(opencl_code) {}

  cl_int code;  // CL_SUCCESS unless an OpenCL call failed
};

class BuildError : public Error {
 public:
  BuildError(const std::string& options, std::string build_log, cl_int opencl_code)
      : Error("the build with options `" + options + "` failed with OpenCL error " +
                  std::to_string(opencl_code) + ":\n" + build_log,
              opencl_code),
        log(std::move(build_log)) {}

  std::string log;
};

/// One reference to an OpenCL object.
template <class T, cl_int(CL_API_CALL* Retain)(T), cl_int(CL_API_CALL* Release)(T)>
class Handle {
 public:
  Handle() = default;
  /// Takes over the caller's reference.
  explicit Handle(T object) : object_(object) {}
  Handle(const Handle& other) : Handle(share(other.object_)) {}
  Handle(Handle&& other) noexcept : object_(std::exchange(other.object_, nullptr)) {}
  Handle& operator=(Handle other) noexcept {
    std::swap(object_, other.object_);
    return *this;
  }
  ~Handle() {
    if (object_) Release(object_);
  }

  /// Leaves the caller's reference with the caller.
  static Handle share(T object) {
    if (object) Retain(object);
    return Handle(object);
  }

  T get() const { return object_; }

 private:
  T object_ = nullptr;
};

using ContextHandle = Handle<cl_context, clRetainContext, clReleaseContext>;
using QueueHandle = Handle<cl_command_queue, clRetainCommandQueue, clReleaseCommandQueue>;
using ProgramHandle = Handle<cl_program, clRetainProgram, clReleaseProgram>;
using KernelHandle = Handle<cl_kernel, clRetainKernel, clReleaseKernel>;
using MemoryHandle = Handle<cl_mem, clRetainMemObject, clReleaseMemObject>;
using EventHandle = Handle<cl_event, clRetainEvent, clReleaseEvent>;

/// Throws unless an OpenCL call succeeded.
inline void check(cl_int code, std::string_view what) {
  if (code != CL_SUCCESS) {
    throw Error(std::string(what) + " failed with OpenCL error " + std::to_string(code), code);
  }
}

namespace detail {

// The names of queries are int macros, and their parameter is unsigned.
constexpr cl_uint exact(int name) { return static_cast<cl_uint>(name); }
template <class T>
constexpr T exact(T other) {
  return other;
}

/// The result of one of the clGet...Info functions.
template <class T, class Query, class... Subject>
T info(Query query, Subject... subject) {
  T value{};
  check(query(exact(subject)..., sizeof value, &value, nullptr), "a query");
  return value;
}

template <class T, class Query, class... Subject>
std::vector<T> info_list(Query query, Subject... subject) {
  std::size_t bytes = 0;
  check(query(exact(subject)..., 0, nullptr, &bytes), "a query");
  std::vector<T> values(bytes / sizeof(T));
  if (!values.empty()) check(query(exact(subject)..., bytes, values.data(), nullptr), "a query");
  return values;
}

template <class Query, class... Subject>
std::string info_text(Query query, Subject... subject) {
  std::vector<char> text = info_list<char>(query, subject...);
  text.push_back('\0');
  return std::string(trim(text.data()));
}

inline KernelHandle create_kernel(const ProgramHandle& program, const std::string& entry_point) {
  cl_int code;
  KernelHandle kernel(clCreateKernel(program.get(), entry_point.c_str(), &code));
  check(code, "creating the kernel `" + entry_point + "`");
  return kernel;
}

inline MemoryHandle create_buffer(cl_context context, std::size_t bytes) {
  cl_int code;
  MemoryHandle buffer(clCreateBuffer(context, CL_MEM_READ_WRITE, bytes, nullptr, &code));
  check(code, "clCreateBuffer");
  return buffer;
}

}  // namespace detail

}  // namespace tunesmith
