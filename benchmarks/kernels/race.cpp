// Times bundled kernels from the generated headers beside their peers. bundled_kernels.py drives it.
//   race PLATFORM DEVICE [clblast=PATH] [cudart=PATH cublas=PATH]
// It reads lines of `KERNEL TRAFFIC NAME VALUE...`, and answers each with a JSON object of seconds.
#define CL_TARGET_OPENCL_VERSION 120
#include <tunesmith/runtime.hpp>

// Headers that were tuned at the very sizes that are asked for.
#ifdef WITH_AT_SIZE
#include <at_size/runtime.hpp>
#endif

#include <cmath>
#include <iostream>
#include <random>
#include <sstream>

#include "cuda_peers.hpp"
#include "opencl_peers.hpp"

namespace {

// Each kernel's buffers: its inputs, and then its output.
const std::map<std::string, std::vector<const char*>> buffer_names = {
    {"gemm", {"a", "b", "c"}},     {"gemv", {"a", "x", "y"}},
    {"transpose", {"src", "dst"}}, {"convolution", {"src", "weights", "dst"}},
    {"axpy", {"x", "y"}},          {"reduction", {"x", "sum"}},
};

cl_device_id find_device(const std::string& platform_name, const std::string& name) {
  cl_platform_id platforms[32];
  cl_uint platform_count = 0;
  tunesmith::check(clGetPlatformIDs(32, platforms, &platform_count), "clGetPlatformIDs");
  for (cl_uint i = 0; i < std::min(platform_count, 32u); ++i) {
    cl_device_id devices[32];
    cl_uint count = 0;
    clGetDeviceIDs(platforms[i], CL_DEVICE_TYPE_ALL, 32, devices, &count);
    for (cl_uint j = 0; j < std::min(count, 32u); ++j) {
      const tunesmith::Description found = tunesmith::describe(devices[j]);
      if (found.platform == platform_name && found.name == name) return devices[j];
    }
  }
  throw std::runtime_error("OpenCL does not list " + name);
}

template <class Dimension>
std::vector<Dimension> dimensions(const Task& task) {
  std::vector<Dimension> size;
  for (const auto& [name, value] : task.size) size.emplace_back(name, value);
  return size;
}

Floats random_floats(std::size_t count, std::minstd_rand& random) {
  Floats values(count);
  for (float& value : values) value = static_cast<float>(random()) / (1u << 30) - 1;
  return values;
}

Task read_task(const std::string& line, tunesmith::Runtime& runtime) {
  Task task;
  std::istringstream words(line);
  words >> task.kernel >> task.traffic;
  for (std::string name; words >> name;) words >> task.size[name];
  const tunesmith::Kernel* kernel = tunesmith::find_kernel(task.kernel);
  if (!kernel) throw std::runtime_error("the headers lack " + task.kernel);
  const tunesmith::Choice choice = runtime.prepare(*kernel, dimensions<tunesmith::Dimension>(task));
  std::minstd_rand random;
  for (const char* name : buffer_names.at(task.kernel)) {
    task.inputs.push_back(random_floats(*choice.count(name), random));
  }
  task.output = std::move(task.inputs.back());
  task.inputs.pop_back();
  return task;
}

// The types are those of one set of headers.
template <class Dimension, class Named, class Runtime, class Kernel>
Contender generated(const char* name, Runtime& runtime, const Kernel* kernel, const OpenCL& opencl,
                    const Task& task) {
  const Buffers buffers(opencl, task);
  const std::vector<const char*>& names = buffer_names.at(task.kernel);
  std::vector<Named> arguments{{names.back(), buffers.output.get()}};
  for (std::size_t i = 0; i < buffers.inputs.size(); ++i) {
    arguments.push_back({names[i], buffers.inputs[i].get()});
  }
  if (task.kernel == "axpy") arguments.push_back({"alpha", Task::alpha});
  return buffers.contender(name, [=, &runtime, size = dimensions<Dimension>(task)] {
    runtime.launch(*kernel, size, arguments);
  });
}

// A race counts only if all compute the same.
void check_agreement(const std::vector<Contender>& contenders) {
  Floats first;
  for (const Contender& each : contenders) {
    each.enqueue();
    each.finish();
    if (!each.read) continue;
    const Floats values = each.read();
    if (first.empty()) first = values;
    double error = 0, norm = 0;
    for (std::size_t i = 0; i < values.size(); ++i) {
      error += std::pow(static_cast<double>(values[i]) - first[i], 2);
      norm += std::pow(static_cast<double>(first[i]), 2);
    }
    // TF32 would be off by 3e-4.
    if (!(std::sqrt(error / norm) < 1e-4)) {
      throw std::runtime_error(each.name + " disagrees with " + contenders[0].name);
    }
  }
}

void print(const std::vector<Contender>& contenders, const std::vector<double>& seconds) {
  for (std::size_t i = 0; i < contenders.size(); ++i) {
    std::cout << (i ? ", \"" : "{\"") << contenders[i].name << "\": " << seconds[i];
  }
  std::cout << "}" << std::endl;
}

}  // namespace

int main(int argc, char** argv) try {
  if (argc < 3) throw std::runtime_error("usage: race PLATFORM DEVICE [LIBRARY=PATH]...");
  std::map<std::string, std::string> paths;
  for (const std::string& word : std::vector<std::string>(argv + 3, argv + argc)) {
    paths[word.substr(0, word.find('='))] = word.substr(word.find('=') + 1);
  }

  cl_int code;
  const cl_device_id device = find_device(argv[1], argv[2]);
  const tunesmith::ContextHandle context(clCreateContext(nullptr, 1, &device, nullptr, nullptr, &code));
  tunesmith::check(code, "clCreateContext");
  const tunesmith::QueueHandle queue(clCreateCommandQueue(context.get(), device, 0, &code));
  tunesmith::check(code, "clCreateCommandQueue");
  const OpenCL opencl{context.get(), device, queue.get()};

  tunesmith::Runtime runtime(opencl.context, device, opencl.queue);
#ifdef WITH_AT_SIZE
  at_size::Runtime at_size_runtime(opencl.context, device, opencl.queue);
#else
  std::optional<Cuda> cuda;
  if (paths.count("cublas")) cuda.emplace(paths.at("cudart"), paths.at("cublas"));
#endif

  for (std::string line; std::getline(std::cin, line);) {
    const Task task = read_task(line, runtime);
    std::vector<Contender> contenders{generated<tunesmith::Dimension, tunesmith::Named>(
        "tunesmith", runtime, tunesmith::find_kernel(task.kernel), opencl, task)};
#ifdef WITH_AT_SIZE
    contenders.push_back(generated<at_size::Dimension, at_size::Named>(
        "tuned at this size", at_size_runtime, at_size::find_kernel(task.kernel), opencl, task));
#else
    if (paths.count("clblast")) {
      contenders.push_back(clblast(Library(paths.at("clblast")), opencl, task));
    }
    if (cuda && Cuda::has_routine(task)) contenders.push_back(cuda->cublas(task));
    if (cuda && task.traffic) contenders.push_back(cuda->copy(task));
    if (task.traffic) contenders.push_back(opencl_copy(opencl, task));
#endif
    check_agreement(contenders);
    print(contenders, race(contenders));
  }
} catch (const std::exception& error) {
  std::cerr << error.what() << "\n";
  return 1;
}
