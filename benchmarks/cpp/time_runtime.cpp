// `start FOLDER` prints the seconds from no program to a finished GEMM, with that binary cache.
// `launch` prints the nanoseconds of a plain OpenCL launch, and what the runtime adds to it.
#define CL_TARGET_OPENCL_VERSION 120
#include <tunesmith/runtime.hpp>

#include <cstdio>

using namespace tunesmith;

template <class Action>
double seconds(Action action) {
  const auto start = std::chrono::steady_clock::now();
  action();
  return std::chrono::duration<double>(std::chrono::steady_clock::now() - start).count();
}

double median(std::vector<double> values) {
  std::sort(values.begin(), values.end());
  return values[values.size() / 2];
}

cl_device_id find_device() {
  cl_platform_id platforms[16];
  cl_uint count = 0;
  check(clGetPlatformIDs(16, platforms, &count), "clGetPlatformIDs");
  cl_device_id device;
  for (cl_uint i = 0; i < count && i < 16; ++i) {
    if (clGetDeviceIDs(platforms[i], CL_DEVICE_TYPE_GPU, 1, &device, nullptr) == CL_SUCCESS)
      return device;
  }
  check(clGetDeviceIDs(platforms[0], CL_DEVICE_TYPE_ALL, 1, &device, nullptr), "clGetDeviceIDs");
  return device;
}

int main(int argc, char** argv) {
  const cl_device_id device = find_device();
  const ContextHandle context(clCreateContext(nullptr, 1, &device, nullptr, nullptr, nullptr));
  const QueueHandle queue(clCreateCommandQueue(context.get(), device, 0, nullptr));
  const int n = 8;
  float zeros[n * n] = {};
  cl_mem buffers[3];
  for (cl_mem& each : buffers)
    each = clCreateBuffer(context.get(), CL_MEM_COPY_HOST_PTR, sizeof zeros, zeros, nullptr);
  RuntimeOptions options;
  if (argc > 2) options.programs = std::make_shared<ProgramCache>(argv[2]);
  Runtime runtime(context.get(), device, queue.get(), options);
  const auto launch = [&] {
    runtime.launch(kernels::gemm, {{"m", n}, {"n", n}, {"k", n}},
                   {{"a", buffers[0]}, {"b", buffers[1]}, {"c", buffers[2]}});
  };

  Choice choice;
  const double start = seconds([&] {
    choice = runtime.prepare(kernels::gemm, {{"m", n}, {"n", n}, {"k", n}});
    launch();
    check(clFinish(queue.get()), "clFinish");
  });
  if (std::string_view(argv[1]) == "start")
    return std::printf("%s\n%f\n", describe(device).name.c_str(), start) < 0;

  const KernelHandle kernel = runtime.create_kernel("gemm", "gemm", choice.options());
  const Launch shape = choice.launches()[0];
  const auto plain = [&] {
    for (cl_uint i = 0; i < 3; ++i) clSetKernelArg(kernel.get(), i, sizeof n, &n);
    for (cl_uint i = 0; i < 3; ++i)
      clSetKernelArg(kernel.get(), 3 + i, sizeof(cl_mem), &buffers[i]);
    check(clEnqueueNDRangeKernel(queue.get(), kernel.get(), shape.dimensions, nullptr, shape.global,
                                 shape.local_or_null(), 0, nullptr, nullptr),
          "clEnqueueNDRangeKernel");
  };
  // The queue is held while a batch is enqueued, so that running kernels disturb no time.
  const auto nanoseconds = [&](auto action) {
    const EventHandle gate(clCreateUserEvent(context.get(), nullptr));
    const cl_event wait = gate.get();
    clEnqueueBarrierWithWaitList(queue.get(), 1, &wait, nullptr);
    const double taken = seconds([&] {
      for (int i = 0; i < 50; ++i) action();
    });
    clSetUserEventStatus(gate.get(), CL_COMPLETE);
    clFinish(queue.get());
    return taken / 50 * 1e9;
  };
  runtime.table().set_work_group(detail::work_group_id("gemm", shape),
                                 {shape.local[0], shape.local[1], shape.local[2]});
  const auto launch_own = [&] {
    runtime.launch(kernel.get(), {shape.global[0], shape.global[1]},
                   {n, n, n, buffers[0], buffers[1], buffers[2]});
  };
  std::vector<double> plains, extras, own_extras;
  for (int round = 0; round < 200; ++round) {
    plains.push_back(nanoseconds(plain));
    extras.push_back(nanoseconds(launch) - plains.back());
    own_extras.push_back(nanoseconds(launch_own) - plains.back());
  }
  std::printf("%.0f %.0f %.0f\n", median(plains), median(extras), median(own_extras));
}
