// Launches one small kernel in the ways that its arguments name, and prints what came of each.
// With OPENED defined, it opens the loader that LOADER names, and links none.
#define CL_TARGET_OPENCL_VERSION 300
#define CL_USE_DEPRECATED_OPENCL_1_2_APIS
#include <CL/cl.h>
#include <dlfcn.h>
#include <pthread.h>
#include <unistd.h>

#include <cstdio>
#include <cstdlib>
#include <cstring>
#include <initializer_list>

#ifdef OPENED
void* loader = dlopen(getenv("LOADER"), RTLD_NOW);
#define CALL(name) reinterpret_cast<decltype(&name)>(dlsym(loader, #name))
#else
#define CALL(name) name
#endif

namespace {

constexpr size_t items = 16384;
cl_device_id device;
cl_context context;
cl_command_queue queue;
cl_program program;

struct File {
  explicit File(const char* name) {
    if (FILE* file = fopen(name, "rb"))
      size = fread(bytes, 1, sizeof bytes - 1, file), fclose(file);
  }
  char bytes[1 << 18] = {};
  size_t size = 0;
};

cl_program from_file(const char* name) {
  const File file(name);
  const char* text = file.bytes;
  return CALL(clCreateProgramWithSource)(context, 1, &text, nullptr, nullptr);
}

cl_program built(cl_program it, const char* options = "") {
  if (it) CALL(clBuildProgram)(it, 1, &device, options, nullptr, nullptr);
  return it;
}

cl_program with_own_cache(const char* cache = "shift.bin", const char* source = "shift.cl") {
  File file(cache);
  auto* bytes = reinterpret_cast<unsigned char*>(file.bytes);
  const unsigned char* given = bytes;
  cl_program it = built(
      CALL(clCreateProgramWithBinary)(context, 1, &device, &file.size, &given, nullptr, nullptr));
  if (it) return it;
  it = built(from_file(source));
  CALL(clGetProgramInfo)(it, CL_PROGRAM_BINARY_SIZES, sizeof file.size, &file.size, nullptr);
  if (file.size >= sizeof file.bytes) abort();
  CALL(clGetProgramInfo)(it, CL_PROGRAM_BINARIES, sizeof bytes, &bytes, nullptr);
  FILE* target = fopen(cache, "wb");
  fwrite(bytes, 1, file.size, target);
  fclose(target);
  return it;
}

cl_program in_steps() {
  const cl_program header = from_file("header.cl");
  const cl_program units[] = {from_file("caller.cl"), from_file("callee.cl")};
  const char *name = "embedded.h", *options[] = {"-DSTEP=1", "-D STEP=2"};
  for (int i : {0, 1}) {
    CALL(clCompileProgram)(units[i], 1, &device, options[i], 1, &header, &name, nullptr, nullptr);
  }
  const auto it = CALL(clLinkProgram)(context, 1, &device, "", 2, units, nullptr, nullptr, nullptr);
  for (cl_program each : {header, units[0], units[1]}) CALL(clReleaseProgram)(each);
  return it;
}

/// It holds 0, 1, 2 and so on.
cl_mem new_buffer(cl_mem_flags flags = 0) {
  int numbers[items];
  for (size_t i = 0; i < items; ++i) numbers[i] = static_cast<int>(i);
  return CALL(clCreateBuffer)(context, flags | CL_MEM_COPY_HOST_PTR, sizeof numbers, numbers,
                              nullptr);
}

struct Shift {
  cl_kernel kernel = CALL(clCreateKernel)(program, "shift", nullptr);
  cl_mem from = new_buffer(CL_MEM_HOST_NO_ACCESS), to = new_buffer();
  size_t offset = 0, global = 64, local = 0;
  int by = 5;

  ~Shift() {
    CALL(clReleaseKernel)(kernel);
    for (cl_mem each : {from, to}) CALL(clReleaseMemObject)(each);
  }

  void read_from(cl_mem other) {
    CALL(clReleaseMemObject)(from);
    from = other;
  }

  cl_int launch(cl_uint count = 0, const cl_event* waits = nullptr, cl_event* event = nullptr) {
    const cl_ulong seed = 1;
    CALL(clSetKernelArg)(kernel, 0, sizeof from, &from);
    CALL(clSetKernelArg)(kernel, 1, sizeof to, &to);
    if (by) CALL(clSetKernelArg)(kernel, 2, sizeof by, &by);
    CALL(clSetKernelArg)(kernel, 3, sizeof seed, &seed);
    return CALL(clEnqueueNDRangeKernel)(queue, kernel, 1, &offset, &global,
                                        local ? &local : nullptr, count, waits, event);
  }

  /// What was added to the grid's first number.
  int added() const {
    int first = 0;
    CALL(clEnqueueReadBuffer)(queue, to, CL_TRUE, offset * 4, 4, &first, 0, nullptr, nullptr);
    return first - static_cast<int>(offset);
  }

  int result() {
    const cl_int code = launch();
    return code ? code : added();
  }
};

int with_events(Shift& it) {
  cl_event gate = CALL(clCreateUserEvent)(context, nullptr), done;
  it.launch(1, &gate, &done);
  cl_int status;
  cl_command_type type;
  CALL(clFlush)(queue);
  CALL(clGetEventInfo)(done, CL_EVENT_COMMAND_EXECUTION_STATUS, sizeof status, &status, nullptr);
  CALL(clGetEventInfo)(done, CL_EVENT_COMMAND_TYPE, sizeof type, &type, nullptr);
  CALL(clSetUserEventStatus)(gate, CL_COMPLETE);
  CALL(clWaitForEvents)(1, &done);
  for (cl_event each : {gate, done}) CALL(clReleaseEvent)(each);
  return status > CL_RUNNING && type == CL_COMMAND_NDRANGE_KERNEL ? it.added() : -1;
}

int in_threads() {
  pthread_t threads[4];
  int sums[4] = {}, total = 0;
  const auto work = [](void* sum) -> void* {
    Shift own;
    for (own.by = 6; own.by < 56; ++own.by) *static_cast<int*>(sum) += own.result() - own.by;
    return nullptr;
  };
  for (int i = 0; i < 4; ++i) pthread_create(&threads[i], nullptr, work, &sums[i]);
  for (int i = 0; i < 4; ++i) pthread_join(threads[i], nullptr), total += sums[i];
  return total;
}

int from_a_callback(Shift& it) {
  static bool is_enqueued;
  const auto launch = [](cl_event, cl_int, void* shift) {
    static_cast<Shift*>(shift)->launch();
    __atomic_store_n(&is_enqueued, true, __ATOMIC_RELEASE);
  };
  const cl_event gate = CALL(clCreateUserEvent)(context, nullptr);
  CALL(clSetEventCallback)(gate, CL_COMPLETE, launch, &it);
  CALL(clSetUserEventStatus)(gate, CL_COMPLETE);
  while (!__atomic_exchange_n(&is_enqueued, false, __ATOMIC_ACQ_REL)) usleep(1000);
  CALL(clReleaseEvent)(gate);
  return it.added();
}

int play(const char* scene) {
  const auto is = [&](const char* name) { return strcmp(scene, name) == 0; };
  if (is("crash")) fflush(stdout), abort();
  if (is("hang")) puts("hanging"), fflush(stdout), pause();
  if (is("threads")) return in_threads();
  if (is("options") || is("cached") || is("steps")) {
    if (program) CALL(clReleaseProgram)(program);
    program = is("cached")  ? with_own_cache()
              : is("steps") ? in_steps()
                            : built(from_file("shift.cl"), "-DOTHER");
  }
  if (is("cached-by-driver")) {  // from a source that no search would find
    char cache[256] = "driver-";
    CALL(clGetDeviceInfo)(device, CL_DRIVER_VERSION, sizeof cache - 7, cache + 7, nullptr);
    program = with_own_cache(cache, "shift.txt");
  }
  if (!program) program = built(from_file("shift.cl"));
  if (is("only-build")) exit(0);
  Shift it;
  if (is("from-a-callback")) return from_a_callback(it);
  if (is("events")) return with_events(it);
  if (is("bad-waits")) return it.launch(1, nullptr);
  if (is("properties")) {
    cl_ulong flags;
    CALL(clGetCommandQueueInfo)(queue, CL_QUEUE_PROPERTIES, sizeof flags, &flags, nullptr);
    return static_cast<int>(flags);
  }
  if (is("repeated")) {
    for (int i = 0; i < 200; ++i) {  // as the C++ bindings do
      CALL(clRetainCommandQueue)(queue);
      it.launch();
      CALL(clReleaseCommandQueue)(queue);
    }
  }
  if (is("new-buffer")) {  // drivers often give it the address of the old one
    it.launch();
    CALL(clFinish)(queue);
    CALL(clReleaseMemObject)(it.to);
    it.to = new_buffer();
  }
  if (is("after-a-mistake")) it.launch(), CALL(clSetKernelArg)(it.kernel, 2, 1, &it.by);
  if (is("growing")) {
    it.local = 1;  // PoCL would compile for each group that it chose
    for (it.global = 1; it.global < 10000; ++it.global) it.launch();
  }
  if (is("same-buffer") || is("sub-buffer")) {  // at first, the launch meets every assumption
    it.launch();
    const cl_buffer_region region{1024, 1024};
    if (is("same-buffer")) CALL(clRetainMemObject)(it.to);
    it.read_from(is("same-buffer") ? it.to
                                   : CALL(clCreateSubBuffer)(it.to, 0, CL_BUFFER_CREATE_TYPE_REGION,
                                                             &region, nullptr));
    const int before = is("same-buffer") ? it.added() : 256;
    return it.result() - before;
  }
  if (is("overlap")) {
    const cl_buffer_region region{1024, 1024};
    it.read_from(CALL(clCreateSubBuffer)(it.to, 0, CL_BUFFER_CREATE_TYPE_REGION, &region, nullptr));
  }
  if (is("other-scalar")) it.launch(), it.by = 7;
  if (is("other-grid")) it.launch(), it.global = 128;
  if (is("prime-grid")) it.global = 61;
  if (is("offset")) it.launch(), it.offset = 256;
  if (is("bad-group")) it.local = 48;
  if (is("tiny-groups")) it.global = items, it.local = 1;
  if (is("unset")) it.by = 0;
  return it.result();
}

}  // namespace

int main(int count, char** scenes) {
  cl_platform_id platform;
  CALL(clGetPlatformIDs)(1, &platform, nullptr);
  if (CALL(clGetDeviceIDs)(platform, CL_DEVICE_TYPE_CPU, 1, &device, nullptr)) return 1;
  context = CALL(clCreateContext)(nullptr, 1, &device, nullptr, nullptr, nullptr);
  queue = CALL(clCreateCommandQueue)(context, device, 0, nullptr);
  for (int i = 1; i < count; ++i) printf("%s %d\n", scenes[i], play(scenes[i]));
  CALL(clReleaseProgram)(program);
  CALL(clReleaseCommandQueue)(queue);
  CALL(clReleaseContext)(context);
}
