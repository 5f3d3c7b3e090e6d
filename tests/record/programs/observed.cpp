// Scenes that are hard on a recorder, or that read results in every way. It prints one number each.
#define CL_TARGET_OPENCL_VERSION 120
#include <CL/cl.h>
#include <sys/resource.h>
#include <unistd.h>

#include <atomic>
#include <cstdio>
#include <cstdlib>
#include <cstring>
#include <initializer_list>

namespace {

constexpr size_t side = 64, items = side * side;
const char* source = R"(
kernel void add(global const int* from, global int* to, int by) {
  if (get_global_id(0) < 4096) to[get_global_id(0)] = from[get_global_id(0)] + by;
}
kernel void spin(global uint* to, int rounds) {
  uint x = to[0];
  for (int i = 0; i < rounds; ++i) x = x * x + 1;
  to[0] = x;
})";
cl_context context;
cl_command_queue queue;
cl_kernel add, spin;
cl_mem from, to;
int host[2 * items];
std::atomic<bool> called{false};

cl_int launch(int by = 1, size_t grid = items, cl_event* event = nullptr, size_t group = 0) {
  clSetKernelArg(add, 0, sizeof from, &from);
  clSetKernelArg(add, 1, sizeof to, &to);
  clSetKernelArg(add, 2, sizeof by, &by);
  return clEnqueueNDRangeKernel(queue, add, 1, nullptr, &grid, group ? &group : nullptr, 0, nullptr,
                                event);
}

void launch_spin(int rounds) {
  const size_t one = 1;
  clSetKernelArg(spin, 0, sizeof to, &to);
  clSetKernelArg(spin, 1, sizeof rounds, &rounds);
  clEnqueueNDRangeKernel(queue, spin, 1, nullptr, &one, nullptr, 0, nullptr, nullptr);
}

void upload(int first) {
  for (size_t i = 0; i < items; ++i) host[i] = first + static_cast<int>(i);
  clEnqueueWriteBuffer(queue, from, CL_TRUE, 0, items * 4, host, 0, nullptr, nullptr);
}

int first() {
  clEnqueueReadBuffer(queue, to, CL_TRUE, 0, 4, host, 0, nullptr, nullptr);
  return host[0];
}

/// The callback runs once a read has ended, which waits for a user event.
void after_a_read(void(CL_CALLBACK* callback)(cl_event, cl_int, void*)) {
  cl_event gate = clCreateUserEvent(context, nullptr), read;
  clEnqueueReadBuffer(queue, to, CL_FALSE, 0, items * 4, host, 1, &gate, &read);
  clSetEventCallback(read, CL_COMPLETE, callback, nullptr);
  clSetUserEventStatus(gate, CL_COMPLETE);
  clFlush(queue);
  while (!called) usleep(1000);
}

/// Seven reads of the same numbers. Memory around them differs from run to run.
int read_every_way() {
  const size_t origin[] = {0, 0, 0}, inset[] = {8, 1, 0};
  const size_t bytes[] = {side * 4, side, 1}, pixels[] = {side, side, 1};
  const auto scramble = [] {
    for (int& each : host) each = getpid();
  };
  const cl_image_format format{CL_R, CL_SIGNED_INT32};
  cl_image_desc shape{};
  shape.image_type = CL_MEM_OBJECT_IMAGE2D;
  shape.image_width = shape.image_height = side;
  const cl_mem image = clCreateImage(context, 0, &format, &shape, nullptr, nullptr);
  upload(0);
  launch(atoi(getenv("BY")));
  clEnqueueCopyBufferToImage(queue, to, image, 0, origin, pixels, 0, nullptr, nullptr);
  clEnqueueReadBuffer(queue, to, CL_TRUE, 0, items * 4, host, 0, nullptr, nullptr);
  scramble();
  clEnqueueReadBuffer(queue, to, CL_FALSE, 0, items * 4, host, 0, nullptr, nullptr);
  clFinish(queue);
  scramble();
  clEnqueueReadBufferRect(queue, to, CL_TRUE, origin, inset, bytes, 0, 0, side * 5, 0, host, 0,
                          nullptr, nullptr);
  scramble();
  clEnqueueReadImage(queue, image, CL_TRUE, origin, pixels, side * 6, 0, host, 0, nullptr, nullptr);
  size_t pitch;
  void* start = clEnqueueMapImage(queue, image, CL_TRUE, CL_MAP_READ, origin, pixels, &pitch,
                                  nullptr, 0, nullptr, nullptr, nullptr);
  clEnqueueUnmapMemObject(queue, image, start, 0, nullptr, nullptr);
  for (const cl_map_flags flags : {CL_MAP_READ, CL_MAP_WRITE}) {
    start =
        clEnqueueMapBuffer(queue, to, CL_TRUE, flags, 0, items * 4, 0, nullptr, nullptr, nullptr);
    clEnqueueUnmapMemObject(queue, to, start, 0, nullptr, nullptr);
  }
  after_a_read([](cl_event, cl_int, void*) {
    for (int& each : host) each = getpid();
    called = true;
  });
  return 7;
}

int play(const char* scene) {
  const auto is = [&](const char* name) { return strcmp(scene, name) == 0; };
  if (is("reads")) return read_every_way();
  if (is("callback")) {
    after_a_read([](cl_event, cl_int, void*) { launch(), clFlush(queue), called = true; });
  }
  if (is("profiling")) {
    cl_event done;
    cl_ulong end;
    launch(1, items, &done);
    clFinish(queue);
    return clGetEventProfilingInfo(done, CL_PROFILING_COMMAND_END, sizeof end, &end, nullptr);
  }
  if (is("small-files")) {
    const rlimit limit{8000, 8000};
    return setrlimit(RLIMIT_FSIZE, &limit);
  }
  if (is("three-grids")) {
    for (int by = 1; by < 1 << 30; by *= 2) launch(by), launch(by, 16), launch(by, 256);
  }
  if (is("warm-up")) {
    for (int i = 0; i < 3; ++i) launch();
    upload(100);
    for (int i = 0; i < 20; ++i) launch();
  }
  if (is("counting")) {
    for (int i = 1; i <= 20; ++i) upload(i), launch();
    launch_spin(1);
  }
  if (is("modes") || is("steps")) {
    for (int i = 0; i < 600; ++i) launch_spin(20000 + i % (is("modes") ? 3 : 9));
  }
  if (is("refused-giant")) {  // then more classes than get a sample, and a larger grid than theirs
    if (launch(1, 1 << 20, nullptr, 1 << 20) == CL_SUCCESS) abort();
    for (int by = 1; by < 1 << 28; by *= 16) launch(by, 1), launch(by, 4), launch(by, 16);
    launch(1, 1 << 16);
  }
  if (is("spin")) launch_spin(100'000'000);
  if (is("sleep")) launch(), clFinish(queue), usleep(300'000);
  return first();
}

}  // namespace

int main(int count, char** scenes) {
  cl_platform_id platform;
  cl_device_id device;
  clGetPlatformIDs(1, &platform, nullptr);
  if (clGetDeviceIDs(platform, CL_DEVICE_TYPE_ALL, 1, &device, nullptr)) return 1;
  context = clCreateContext(nullptr, 1, &device, nullptr, nullptr, nullptr);
  queue = clCreateCommandQueue(context, device, 0, nullptr);
  const cl_program program = clCreateProgramWithSource(context, 1, &source, nullptr, nullptr);
  clBuildProgram(program, 1, &device, "", nullptr, nullptr);
  add = clCreateKernel(program, "add", nullptr);
  spin = clCreateKernel(program, "spin", nullptr);
  for (cl_mem* each : {&from, &to}) {
    *each = clCreateBuffer(context, CL_MEM_COPY_HOST_PTR, items * 4, host, nullptr);
  }
  for (int i = 1; i < count; ++i) printf("%s %d\n", scenes[i], play(scenes[i]));
}
