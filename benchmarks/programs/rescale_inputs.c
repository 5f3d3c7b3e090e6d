/* Runs a PolyBench program once for each scale that it is given. It takes the place of two OpenCL
   functions: inputs are scaled and get noise, since the program's own are often all NaN in the end,
   and buffers start from zeros, since the program reads some parts that it never wrote. */
#undef main
#undef clCreateBuffer
#undef clEnqueueWriteBuffer
#include <CL/cl.h>
#include <stdlib.h>

int program_main(int argc, char** argv);
static float scale;

cl_mem create_cleared(cl_context context, cl_mem_flags flags, size_t size, void* unused,
                      cl_int* error) {
  void* const zeros = calloc(size, 1);
  const cl_mem buffer = clCreateBuffer(context, flags | CL_MEM_COPY_HOST_PTR, size, zeros, error);
  free(zeros);
  return buffer;
}

cl_int write_rescaled(cl_command_queue queue, cl_mem buffer, cl_bool blocks, size_t offset,
                      size_t size, const void* given, cl_uint count, const cl_event* waits,
                      cl_event* event) {
  float* const values = malloc(size);
  srand48(size);
  for (size_t i = 0; i < size / sizeof *values; ++i) {
    values[i] = (((const float*)given)[i] + 100 * drand48()) * scale;
  }
  const cl_int error =
      clEnqueueWriteBuffer(queue, buffer, CL_TRUE, offset, size, values, count, waits, event);
  free(values);
  return error;
}

int main(int argc, char** argv) {
  for (int i = 1; i < argc; ++i) {
    scale = atof(argv[i]);
    if (program_main(1, argv)) return 1;
  }
  return 0;
}
