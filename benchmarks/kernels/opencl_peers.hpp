// A task's OpenCL buffers, and the peers that use them: CLBlast and a device copy.
#pragma once

#include <tunesmith/runtime.hpp>

#include "contender.hpp"

struct OpenCL {
  cl_context context;
  cl_device_id device;
  cl_command_queue queue;

  tunesmith::MemoryHandle allocate(std::size_t bytes) const {
    cl_int code;
    tunesmith::MemoryHandle buffer(clCreateBuffer(context, CL_MEM_READ_WRITE, bytes, nullptr, &code));
    tunesmith::check(code, "clCreateBuffer");
    return buffer;
  }

  tunesmith::MemoryHandle upload(const Floats& values) const {
    const std::size_t bytes = values.size() * sizeof(float);
    const tunesmith::MemoryHandle buffer = allocate(bytes);
    tunesmith::check(clEnqueueWriteBuffer(queue, buffer.get(), CL_TRUE, 0, bytes, values.data(), 0,
                                          nullptr, nullptr),
                     "clEnqueueWriteBuffer");
    return buffer;
  }

  void finish() const { tunesmith::check(clFinish(queue), "clFinish"); }
};

// Each contender has its own, so that none finds another's result.
struct Buffers {
  Buffers(const OpenCL& on, const Task& task)
      : opencl(on), output(on.upload(task.output)), output_count(task.output.size()) {
    for (const Floats& input : task.inputs) inputs.push_back(on.upload(input));
  }

  Contender contender(const std::string& name, std::function<void()> enqueue) const {
    const auto read = [*this] {
      Floats values(output_count);
      tunesmith::check(clEnqueueReadBuffer(opencl.queue, output.get(), CL_TRUE, 0,
                                           values.size() * sizeof(float), values.data(), 0, nullptr,
                                           nullptr),
                       "clEnqueueReadBuffer");
      return values;
    };
    return {name, enqueue, [on = opencl] { on.finish(); }, read};
  }

  OpenCL opencl;
  std::vector<tunesmith::MemoryHandle> inputs;
  tunesmith::MemoryHandle output;
  std::size_t output_count;
};

// It reads half of the task's traffic, and writes the other half.
inline Contender opencl_copy(const OpenCL& opencl, const Task& task) {
  const Floats values(task.traffic / 2 / sizeof(float), 1.0f);
  const std::size_t bytes = values.size() * sizeof(float);
  const auto enqueue = [=, from = opencl.upload(values), to = opencl.allocate(bytes)] {
    tunesmith::check(
        clEnqueueCopyBuffer(opencl.queue, from.get(), to.get(), 0, 0, bytes, 0, nullptr, nullptr),
        "clEnqueueCopyBuffer");
  };
  return {"OpenCL copy", enqueue, [=] { opencl.finish(); }, {}};
}

inline Contender clblast(const Library& call, const OpenCL& opencl, const Task& task) {
  const Buffers buffers(opencl, task);
  return buffers.contender("CLBlast", [=, kernel = task.kernel, size = task.size] {
    constexpr int row_major = 101, as_is = 111, transposed = 112, cross_correlation = 151;
    constexpr std::size_t start = 0, one = 1, side = 7, border = 3;
    const auto at = [&](const char* name) { return static_cast<std::size_t>(size.at(name)); };
    const cl_mem first = buffers.inputs.front().get(), second = buffers.inputs.back().get();
    const cl_mem output = buffers.output.get();
    const auto enqueue = [&](const char* routine, auto... arguments) {
      cl_command_queue queue = opencl.queue;
      call(routine, arguments..., &queue, static_cast<cl_event*>(nullptr));
    };
    if (kernel == "gemm") {
      enqueue("CLBlastSgemm", row_major, as_is, as_is, at("m"), at("n"), at("k"), 1.0f, first, start,
              at("k"), second, start, at("n"), 0.0f, output, start, at("n"));
    } else if (kernel == "gemv") {
      enqueue("CLBlastSgemv", row_major, as_is, at("m"), at("n"), 1.0f, first, start, at("n"),
              second, start, one, 0.0f, output, start, one);
    } else if (kernel == "transpose") {
      enqueue("CLBlastSomatcopy", row_major, transposed, at("h"), at("w"), 1.0f, first, start,
              at("w"), output, start, at("h"));
    } else if (kernel == "axpy") {
      enqueue("CLBlastSaxpy", at("n"), Task::alpha, first, start, one, output, start, one);
    } else if (kernel == "reduction") {
      enqueue("CLBlastSsum", at("n"), output, start, first, start, one);
    } else {
      enqueue("CLBlastSconvgemm", cross_correlation, one, at("h"), at("w"), side, side, border,
              border, one, one, one, one, one, one, first, start, second, start, output, start);
    }
  });
}
