// Builds main.cl with the options in its argument, and prints all that OpenCL says of the result.
// The first line, which alone may differ under the cache, says whether the driver compiled it.
#define CL_TARGET_OPENCL_VERSION 300
#define CL_USE_DEPRECATED_OPENCL_1_2_APIS
#include <CL/cl_icd.h>

#include <cstdio>
#include <initializer_list>

cl_device_id device;
cl_context context;

template <class Query, class... Subject>
void show(const char* name, Query query, Subject... subject) {
  unsigned char answer[1 << 14] = {};
  size_t size = 0;
  const cl_int code = query(subject..., sizeof answer, answer, &size);
  printf("%s %d %d ", name, code, size > 1 ? query(subject..., 1, answer, nullptr) : 0);
  for (size_t i = 0; code == CL_SUCCESS && i < size; ++i) {
    printf(answer[i] >= ' ' && answer[i] < 127 ? "%c" : "\\%d", answer[i]);
  }
  puts("");
}
#define SHOW(query, ...) show(#__VA_ARGS__, query, __VA_ARGS__)

void describe(cl_program program) {
  for (cl_uint what : {CL_PROGRAM_REFERENCE_COUNT, CL_PROGRAM_NUM_DEVICES, CL_PROGRAM_SOURCE,
                       CL_PROGRAM_NUM_KERNELS, CL_PROGRAM_KERNEL_NAMES, CL_PROGRAM_IL, 0}) {
    SHOW(clGetProgramInfo, program, what);
  }
  for (cl_uint what = CL_PROGRAM_BUILD_STATUS; what <= 0x1186; ++what) {
    SHOW(clGetProgramBuildInfo, program, device, what);
  }
}

void describe(cl_kernel kernel) {
  for (cl_uint what : {CL_KERNEL_FUNCTION_NAME, CL_KERNEL_NUM_ARGS, CL_KERNEL_REFERENCE_COUNT,
                       CL_KERNEL_ATTRIBUTES}) {
    SHOW(clGetKernelInfo, kernel, what);
  }
  for (cl_uint what = CL_KERNEL_WORK_GROUP_SIZE; what <= CL_KERNEL_PRIVATE_MEM_SIZE; ++what) {
    SHOW(clGetKernelWorkGroupInfo, kernel, device, what);
  }
  for (cl_uint index = 0; index < 3; ++index) {
    for (cl_uint what = CL_KERNEL_ATTRIBUTES; what <= CL_KERNEL_ARG_NAME + 1; ++what) {
      SHOW(clGetKernelArgInfo, kernel, index, what);
    }
  }
}

void launch(cl_kernel kernel) {
  const auto queue = clCreateCommandQueue(context, device, 0, nullptr);
  const auto buffer = clCreateBuffer(context, 0, sizeof(int), nullptr, nullptr);
  int value = 3;
  const size_t one = 1;
  clSetKernelArg(kernel, 0, sizeof buffer, &buffer);
  clSetKernelArg(kernel, 1, sizeof value, &value);
  clEnqueueNDRangeKernel(queue, kernel, 1, nullptr, &one, &one, 0, nullptr, nullptr);
  clEnqueueReadBuffer(queue, buffer, CL_TRUE, 0, sizeof value, &value, 0, nullptr, nullptr);
  printf("result %d\n", value);
  clReleaseMemObject(buffer);
  clReleaseCommandQueue(queue);
}

int main(int, char** arguments) {
  cl_platform_id platform;
  clGetPlatformIDs(1, &platform, nullptr);
  clGetDeviceIDs(platform, CL_DEVICE_TYPE_ALL, 1, &device, nullptr);
  context = clCreateContext(nullptr, 1, &device, nullptr, nullptr, nullptr);
  static char source[1 << 22];
  const char* text = source;
  const size_t length = fread(source, 1, sizeof source, fopen("main.cl", "rb"));
  cl_program program = clCreateProgramWithSource(context, 1, &text, &length, nullptr);

  cl_program called_with = nullptr;
  const auto callback = [](cl_program it, void* place) {
    __atomic_store_n(static_cast<cl_program*>(place), it, __ATOMIC_RELEASE);
  };
  const bool calls_back = arguments[2];
  const cl_int code =
      calls_back ? clBuildProgram(program, 0, nullptr, arguments[1], callback, &called_with)
                 : clBuildProgram(program, 1, &device, arguments[1], nullptr, nullptr);
  while (calls_back && __atomic_load_n(&called_with, __ATOMIC_ACQUIRE) != program) {
  }
  cl_build_status status;  // asked through the object's own table, past every layer
  const cl_icd_dispatch* const driver = *reinterpret_cast<cl_icd_dispatch**>(program);
  driver->clGetProgramBuildInfo(program, device, CL_PROGRAM_BUILD_STATUS, sizeof status, &status,
                                nullptr);
  printf("%s\nbuild %d\n", status == CL_BUILD_NONE ? "cached" : "compiled", code);
  describe(program);
  if (code != CL_SUCCESS) return 0;

  cl_int error;
  clCreateKernel(program, "absent", &error);
  cl_kernel kernel = clCreateKernel(program, "scale", nullptr), all[2];
  printf("absent %d, all %d\n", error, clCreateKernelsInProgram(program, 2, all, nullptr));
  for (cl_kernel each : all) describe(each), clReleaseKernel(each);
  describe(program);
  printf("with a kernel %d\n", clBuildProgram(program, 0, nullptr, "", nullptr, nullptr));

  clReleaseProgram(program);  // the kernel keeps it
  cl_program owner;
  clGetKernelInfo(kernel, CL_KERNEL_PROGRAM, sizeof owner, &owner, nullptr);
  printf("owner %d\n", owner == program);
  launch(kernel);
  clReleaseKernel(kernel);

  program = clCreateProgramWithSource(context, 1, &text, &length, nullptr);
  clBuildProgram(program, 0, nullptr, arguments[1], nullptr, nullptr);
  static unsigned char binary[1 << 22];
  const unsigned char* bytes = binary;
  size_t size = 0;
  clGetProgramInfo(program, CL_PROGRAM_BINARY_SIZES, sizeof size, &size, nullptr);
  clGetProgramInfo(program, CL_PROGRAM_BINARIES, sizeof bytes, &bytes, nullptr);
  const auto loaded =
      clCreateProgramWithBinary(context, 1, &device, &size, &bytes, nullptr, nullptr);
  clBuildProgram(loaded, 0, nullptr, nullptr, nullptr, nullptr);
  char again[1 << 10];
  snprintf(again, sizeof again, "%s -DEXTRA=100", arguments[1]);
  clBuildProgram(program, 0, nullptr, again, nullptr, nullptr);
  for (cl_program each : {loaded, program}) {
    launch(kernel = clCreateKernel(each, "scale", nullptr));
    clReleaseKernel(kernel);
    clReleaseProgram(each);
  }
}
