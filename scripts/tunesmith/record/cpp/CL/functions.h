// The OpenCL functions that we call or hook: place in the ICD dispatch table, name, signature.
#pragma once

#define CL_QUERY cl_uint, size_t, void*, size_t*       // what, room, answer, its size
#define CL_EVENTS cl_uint, const cl_event*, cl_event*  // the wait list, and the command's event

#define TUNESMITH_FUNCTIONS(X) \
  X(0, clGetPlatformIDs, cl_int(cl_uint, cl_platform_id*, cl_uint*)) \
  X(1, clGetPlatformInfo, cl_int(cl_platform_id, CL_QUERY)) \
  X(2, clGetDeviceIDs, cl_int(cl_platform_id, cl_device_type, cl_uint, cl_device_id*, cl_uint*)) \
  X(3, clGetDeviceInfo, cl_int(cl_device_id, CL_QUERY)) \
  X(4, clCreateContext, cl_context(const std::intptr_t*, cl_uint, const cl_device_id*, \
    void (*)(const char*, const void*, size_t, void*), void*, cl_int*)) \
  X(6, clRetainContext, cl_int(cl_context)) \
  X(7, clReleaseContext, cl_int(cl_context)) \
  X(9, clCreateCommandQueue, cl_command_queue(cl_context, cl_device_id, cl_ulong, cl_int*)) \
  X(10, clRetainCommandQueue, cl_int(cl_command_queue)) \
  X(11, clReleaseCommandQueue, cl_int(cl_command_queue)) \
  X(12, clGetCommandQueueInfo, cl_int(cl_command_queue, CL_QUERY)) \
  X(14, clCreateBuffer, cl_mem(cl_context, cl_mem_flags, size_t, void*, cl_int*)) \
  X(15, clCreateImage2D, cl_mem(cl_context, cl_mem_flags, const cl_image_format*, size_t, size_t, \
    size_t, void*, cl_int*)) \
  X(16, clCreateImage3D, cl_mem(cl_context, cl_mem_flags, const cl_image_format*, size_t, size_t, \
    size_t, size_t, size_t, void*, cl_int*)) \
  X(17, clRetainMemObject, cl_int(cl_mem)) \
  X(18, clReleaseMemObject, cl_int(cl_mem)) \
  X(20, clGetMemObjectInfo, cl_int(cl_mem, CL_QUERY)) \
  X(21, clGetImageInfo, cl_int(cl_mem, CL_QUERY)) \
  X(22, clCreateSampler, cl_sampler(cl_context, cl_bool, cl_uint, cl_uint, cl_int*)) \
  X(23, clRetainSampler, cl_int(cl_sampler)) \
  X(24, clReleaseSampler, cl_int(cl_sampler)) \
  X(25, clGetSamplerInfo, cl_int(cl_sampler, CL_QUERY)) \
  X(26, clCreateProgramWithSource, cl_program(cl_context, cl_uint, const char**, Sizes, cl_int*)) \
  X(27, clCreateProgramWithBinary, cl_program(cl_context, cl_uint, const cl_device_id*, Sizes, \
    const unsigned char**, cl_int*, cl_int*)) \
  X(28, clRetainProgram, cl_int(cl_program)) \
  X(29, clReleaseProgram, cl_int(cl_program)) \
  X(30, clBuildProgram, cl_int(cl_program, cl_uint, const cl_device_id*, const char*, \
    BuildCallback, void*)) \
  X(32, clGetProgramInfo, cl_int(cl_program, CL_QUERY)) \
  X(33, clGetProgramBuildInfo, cl_int(cl_program, cl_device_id, CL_QUERY)) \
  X(34, clCreateKernel, cl_kernel(cl_program, const char*, cl_int*)) \
  X(35, clCreateKernelsInProgram, cl_int(cl_program, cl_uint, cl_kernel*, cl_uint*)) \
  X(36, clRetainKernel, cl_int(cl_kernel)) \
  X(37, clReleaseKernel, cl_int(cl_kernel)) \
  X(38, clSetKernelArg, cl_int(cl_kernel, cl_uint, size_t, const void*)) \
  X(39, clGetKernelInfo, cl_int(cl_kernel, CL_QUERY)) \
  X(40, clGetKernelWorkGroupInfo, cl_int(cl_kernel, cl_device_id, CL_QUERY)) \
  X(41, clWaitForEvents, cl_int(cl_uint, const cl_event*)) \
  X(42, clGetEventInfo, cl_int(cl_event, CL_QUERY)) \
  X(43, clRetainEvent, cl_int(cl_event)) \
  X(44, clReleaseEvent, cl_int(cl_event)) \
  X(45, clGetEventProfilingInfo, cl_int(cl_event, CL_QUERY)) \
  X(46, clFlush, cl_int(cl_command_queue)) \
  X(47, clFinish, cl_int(cl_command_queue)) \
  X(48, clEnqueueReadBuffer, cl_int(cl_command_queue, cl_mem, cl_bool, size_t, size_t, void*, \
    CL_EVENTS)) \
  X(49, clEnqueueWriteBuffer, cl_int(cl_command_queue, cl_mem, cl_bool, size_t, size_t, const \
    void*, CL_EVENTS)) \
  X(50, clEnqueueCopyBuffer, cl_int(cl_command_queue, cl_mem, cl_mem, size_t, size_t, size_t, \
    CL_EVENTS)) \
  X(51, clEnqueueReadImage, cl_int(cl_command_queue, cl_mem, cl_bool, Sizes, Sizes, size_t, \
    size_t, void*, CL_EVENTS)) \
  X(52, clEnqueueWriteImage, cl_int(cl_command_queue, cl_mem, cl_bool, Sizes, Sizes, size_t, \
    size_t, const void*, CL_EVENTS)) \
  X(53, clEnqueueCopyImage, cl_int(cl_command_queue, cl_mem, cl_mem, Sizes, Sizes, Sizes, \
    CL_EVENTS)) \
  X(54, clEnqueueCopyImageToBuffer, cl_int(cl_command_queue, cl_mem, cl_mem, Sizes, Sizes, \
    size_t, CL_EVENTS)) \
  X(56, clEnqueueMapBuffer, void*(cl_command_queue, cl_mem, cl_bool, cl_ulong, size_t, size_t, \
    CL_EVENTS, cl_int*)) \
  X(59, clEnqueueNDRangeKernel, cl_int(cl_command_queue, cl_kernel, cl_uint, Sizes, Sizes, Sizes, \
    CL_EVENTS)) \
  X(60, clEnqueueTask, cl_int(cl_command_queue, cl_kernel, CL_EVENTS)) \
  X(65, clGetExtensionFunctionAddress, void*(const char*)) \
  X(82, clCreateSubBuffer, cl_mem(cl_mem, cl_mem_flags, cl_uint, const void*, cl_int*)) \
  X(84, clCreateUserEvent, cl_event(cl_context, cl_int*)) \
  X(85, clSetUserEventStatus, cl_int(cl_event, cl_int)) \
  X(96, clCreateImage, cl_mem(cl_context, cl_mem_flags, const cl_image_format*, const \
    cl_image_desc*, void*, cl_int*)) \
  X(98, clCompileProgram, cl_int(cl_program, cl_uint, const cl_device_id*, const char*, cl_uint, \
    const cl_program*, const char**, BuildCallback, void*)) \
  X(99, clLinkProgram, cl_program(cl_context, cl_uint, const cl_device_id*, const char*, cl_uint, \
    const cl_program*, BuildCallback, void*, cl_int*)) \
  X(102, clEnqueueFillBuffer, cl_int(cl_command_queue, cl_mem, const void*, size_t, size_t, \
    size_t, CL_EVENTS)) \
  X(103, clEnqueueFillImage, cl_int(cl_command_queue, cl_mem, const void*, Sizes, Sizes, \
    CL_EVENTS)) \
  X(105, clEnqueueMarkerWithWaitList, cl_int(cl_command_queue, CL_EVENTS)) \
  X(106, clEnqueueBarrierWithWaitList, cl_int(cl_command_queue, CL_EVENTS)) \
  X(107, clGetExtensionFunctionAddressForPlatform, void*(cl_platform_id, const char*)) \
  X(123, clCreateCommandQueueWithProperties, cl_command_queue(cl_context, cl_device_id, const \
    cl_ulong*, cl_int*)) \
  X(133, clCreateSamplerWithProperties, cl_sampler(cl_context, const cl_ulong*, cl_int*)) \
  X(134, clSetKernelArgSVMPointer, cl_int(cl_kernel, cl_uint, const void*)) \
  X(135, clSetKernelExecInfo, cl_int(cl_kernel, cl_uint, size_t, const void*)) \
  X(137, clCloneKernel, cl_kernel(cl_kernel, cl_int*)) \
  X(146, clCreateBufferWithProperties, cl_mem(cl_context, const cl_ulong*, cl_mem_flags, size_t, \
    void*, cl_int*)) \
  X(147, clCreateImageWithProperties, cl_mem(cl_context, const cl_ulong*, cl_mem_flags, const \
    cl_image_format*, const cl_image_desc*, void*, cl_int*))
