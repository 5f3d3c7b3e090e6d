// Every core function up to OpenCL 3.0: its slot in the ICD dispatch table, its name, the number
// of its parameters, and its signature.
#pragma once

#define CL_QUERY cl_uint, size_t, void*, size_t*       // what, room, answer, its size
#define CL_EVENTS cl_uint, const cl_event*, cl_event*  // the wait list, and the command's event

#define TUNESMITH_FUNCTIONS(X) \
  X(0, clGetPlatformIDs, 3, cl_int(cl_uint, cl_platform_id*, cl_uint*)) \
  X(1, clGetPlatformInfo, 5, cl_int(cl_platform_id, CL_QUERY)) \
  X(2, clGetDeviceIDs, 5, cl_int(cl_platform_id, cl_device_type, cl_uint, cl_device_id*, \
    cl_uint*)) \
  X(3, clGetDeviceInfo, 5, cl_int(cl_device_id, CL_QUERY)) \
  X(4, clCreateContext, 6, cl_context(const std::intptr_t*, cl_uint, const cl_device_id*, void \
    (*)(const char*, const void*, size_t, void*), void*, cl_int*)) \
  X(5, clCreateContextFromType, 5, cl_context(const std::intptr_t*, cl_device_type, void (*)(const \
    char*, const void*, size_t, void*), void*, cl_int*)) \
  X(6, clRetainContext, 1, cl_int(cl_context)) \
  X(7, clReleaseContext, 1, cl_int(cl_context)) \
  X(8, clGetContextInfo, 5, cl_int(cl_context, CL_QUERY)) \
  X(9, clCreateCommandQueue, 4, cl_command_queue(cl_context, cl_device_id, cl_ulong, cl_int*)) \
  X(10, clRetainCommandQueue, 1, cl_int(cl_command_queue)) \
  X(11, clReleaseCommandQueue, 1, cl_int(cl_command_queue)) \
  X(12, clGetCommandQueueInfo, 5, cl_int(cl_command_queue, CL_QUERY)) \
  X(13, clSetCommandQueueProperty, 4, cl_int(cl_command_queue, cl_ulong, cl_bool, cl_ulong*)) \
  X(14, clCreateBuffer, 5, cl_mem(cl_context, cl_mem_flags, size_t, void*, cl_int*)) \
  X(15, clCreateImage2D, 8, cl_mem(cl_context, cl_mem_flags, const cl_image_format*, size_t, \
    size_t, size_t, void*, cl_int*)) \
  X(16, clCreateImage3D, 10, cl_mem(cl_context, cl_mem_flags, const cl_image_format*, size_t, \
    size_t, size_t, size_t, size_t, void*, cl_int*)) \
  X(17, clRetainMemObject, 1, cl_int(cl_mem)) \
  X(18, clReleaseMemObject, 1, cl_int(cl_mem)) \
  X(19, clGetSupportedImageFormats, 6, cl_int(cl_context, cl_mem_flags, cl_mem_object_type, \
    cl_uint, cl_image_format*, cl_uint*)) \
  X(20, clGetMemObjectInfo, 5, cl_int(cl_mem, CL_QUERY)) \
  X(21, clGetImageInfo, 5, cl_int(cl_mem, CL_QUERY)) \
  X(22, clCreateSampler, 5, cl_sampler(cl_context, cl_bool, cl_uint, cl_uint, cl_int*)) \
  X(23, clRetainSampler, 1, cl_int(cl_sampler)) \
  X(24, clReleaseSampler, 1, cl_int(cl_sampler)) \
  X(25, clGetSamplerInfo, 5, cl_int(cl_sampler, CL_QUERY)) \
  X(26, clCreateProgramWithSource, 5, cl_program(cl_context, cl_uint, const char**, Sizes, \
    cl_int*)) \
  X(27, clCreateProgramWithBinary, 7, cl_program(cl_context, cl_uint, const cl_device_id*, Sizes, \
    const unsigned char**, cl_int*, cl_int*)) \
  X(28, clRetainProgram, 1, cl_int(cl_program)) \
  X(29, clReleaseProgram, 1, cl_int(cl_program)) \
  X(30, clBuildProgram, 6, cl_int(cl_program, cl_uint, const cl_device_id*, const char*, \
    BuildCallback, void*)) \
  X(31, clUnloadCompiler, 0, cl_int()) \
  X(32, clGetProgramInfo, 5, cl_int(cl_program, CL_QUERY)) \
  X(33, clGetProgramBuildInfo, 6, cl_int(cl_program, cl_device_id, CL_QUERY)) \
  X(34, clCreateKernel, 3, cl_kernel(cl_program, const char*, cl_int*)) \
  X(35, clCreateKernelsInProgram, 4, cl_int(cl_program, cl_uint, cl_kernel*, cl_uint*)) \
  X(36, clRetainKernel, 1, cl_int(cl_kernel)) \
  X(37, clReleaseKernel, 1, cl_int(cl_kernel)) \
  X(38, clSetKernelArg, 4, cl_int(cl_kernel, cl_uint, size_t, const void*)) \
  X(39, clGetKernelInfo, 5, cl_int(cl_kernel, CL_QUERY)) \
  X(40, clGetKernelWorkGroupInfo, 6, cl_int(cl_kernel, cl_device_id, CL_QUERY)) \
  X(41, clWaitForEvents, 2, cl_int(cl_uint, const cl_event*)) \
  X(42, clGetEventInfo, 5, cl_int(cl_event, CL_QUERY)) \
  X(43, clRetainEvent, 1, cl_int(cl_event)) \
  X(44, clReleaseEvent, 1, cl_int(cl_event)) \
  X(45, clGetEventProfilingInfo, 5, cl_int(cl_event, CL_QUERY)) \
  X(46, clFlush, 1, cl_int(cl_command_queue)) \
  X(47, clFinish, 1, cl_int(cl_command_queue)) \
  X(48, clEnqueueReadBuffer, 9, cl_int(cl_command_queue, cl_mem, cl_bool, size_t, size_t, void*, \
    CL_EVENTS)) \
  X(49, clEnqueueWriteBuffer, 9, cl_int(cl_command_queue, cl_mem, cl_bool, size_t, size_t, const \
    void*, CL_EVENTS)) \
  X(50, clEnqueueCopyBuffer, 9, cl_int(cl_command_queue, cl_mem, cl_mem, size_t, size_t, size_t, \
    CL_EVENTS)) \
  X(51, clEnqueueReadImage, 11, cl_int(cl_command_queue, cl_mem, cl_bool, Sizes, Sizes, size_t, \
    size_t, void*, CL_EVENTS)) \
  X(52, clEnqueueWriteImage, 11, cl_int(cl_command_queue, cl_mem, cl_bool, Sizes, Sizes, size_t, \
    size_t, const void*, CL_EVENTS)) \
  X(53, clEnqueueCopyImage, 9, cl_int(cl_command_queue, cl_mem, cl_mem, Sizes, Sizes, Sizes, \
    CL_EVENTS)) \
  X(54, clEnqueueCopyImageToBuffer, 9, cl_int(cl_command_queue, cl_mem, cl_mem, Sizes, Sizes, \
    size_t, CL_EVENTS)) \
  X(55, clEnqueueCopyBufferToImage, 9, cl_int(cl_command_queue, cl_mem, cl_mem, size_t, Sizes, \
    Sizes, CL_EVENTS)) \
  X(56, clEnqueueMapBuffer, 10, void*(cl_command_queue, cl_mem, cl_bool, cl_ulong, size_t, size_t, \
    CL_EVENTS, cl_int*)) \
  X(57, clEnqueueMapImage, 12, void*(cl_command_queue, cl_mem, cl_bool, cl_ulong, Sizes, Sizes, \
    size_t*, size_t*, CL_EVENTS, cl_int*)) \
  X(58, clEnqueueUnmapMemObject, 6, cl_int(cl_command_queue, cl_mem, void*, CL_EVENTS)) \
  X(59, clEnqueueNDRangeKernel, 9, cl_int(cl_command_queue, cl_kernel, cl_uint, Sizes, Sizes, \
    Sizes, CL_EVENTS)) \
  X(60, clEnqueueTask, 5, cl_int(cl_command_queue, cl_kernel, CL_EVENTS)) \
  X(61, clEnqueueNativeKernel, 10, cl_int(cl_command_queue, void (*)(void*), void*, size_t, \
    cl_uint, const cl_mem*, const void**, CL_EVENTS)) \
  X(62, clEnqueueMarker, 2, cl_int(cl_command_queue, cl_event*)) \
  X(63, clEnqueueWaitForEvents, 3, cl_int(cl_command_queue, cl_uint, const cl_event*)) \
  X(64, clEnqueueBarrier, 1, cl_int(cl_command_queue)) \
  X(65, clGetExtensionFunctionAddress, 1, void*(const char*)) \
  X(81, clSetEventCallback, 4, cl_int(cl_event, cl_int, void (*)(cl_event, cl_int, void*), void*)) \
  X(82, clCreateSubBuffer, 5, cl_mem(cl_mem, cl_mem_flags, cl_uint, const void*, cl_int*)) \
  X(83, clSetMemObjectDestructorCallback, 3, cl_int(cl_mem, void (*)(cl_mem, void*), void*)) \
  X(84, clCreateUserEvent, 2, cl_event(cl_context, cl_int*)) \
  X(85, clSetUserEventStatus, 2, cl_int(cl_event, cl_int)) \
  X(86, clEnqueueReadBufferRect, 14, cl_int(cl_command_queue, cl_mem, cl_bool, Sizes, Sizes, \
    Sizes, size_t, size_t, size_t, size_t, void*, CL_EVENTS)) \
  X(87, clEnqueueWriteBufferRect, 14, cl_int(cl_command_queue, cl_mem, cl_bool, Sizes, Sizes, \
    Sizes, size_t, size_t, size_t, size_t, const void*, CL_EVENTS)) \
  X(88, clEnqueueCopyBufferRect, 13, cl_int(cl_command_queue, cl_mem, cl_mem, Sizes, Sizes, Sizes, \
    size_t, size_t, size_t, size_t, CL_EVENTS)) \
  X(93, clCreateSubDevices, 5, cl_int(cl_device_id, const std::intptr_t*, cl_uint, cl_device_id*, \
    cl_uint*)) \
  X(94, clRetainDevice, 1, cl_int(cl_device_id)) \
  X(95, clReleaseDevice, 1, cl_int(cl_device_id)) \
  X(96, clCreateImage, 6, cl_mem(cl_context, cl_mem_flags, const cl_image_format*, const \
    cl_image_desc*, void*, cl_int*)) \
  X(97, clCreateProgramWithBuiltInKernels, 5, cl_program(cl_context, cl_uint, const cl_device_id*, \
    const char*, cl_int*)) \
  X(98, clCompileProgram, 9, cl_int(cl_program, cl_uint, const cl_device_id*, const char*, \
    cl_uint, const cl_program*, const char**, BuildCallback, void*)) \
  X(99, clLinkProgram, 9, cl_program(cl_context, cl_uint, const cl_device_id*, const char*, \
    cl_uint, const cl_program*, BuildCallback, void*, cl_int*)) \
  X(100, clUnloadPlatformCompiler, 1, cl_int(cl_platform_id)) \
  X(101, clGetKernelArgInfo, 6, cl_int(cl_kernel, cl_uint, CL_QUERY)) \
  X(102, clEnqueueFillBuffer, 9, cl_int(cl_command_queue, cl_mem, const void*, size_t, size_t, \
    size_t, CL_EVENTS)) \
  X(103, clEnqueueFillImage, 8, cl_int(cl_command_queue, cl_mem, const void*, Sizes, Sizes, \
    CL_EVENTS)) \
  X(104, clEnqueueMigrateMemObjects, 7, cl_int(cl_command_queue, cl_uint, const cl_mem*, cl_ulong, \
    CL_EVENTS)) \
  X(105, clEnqueueMarkerWithWaitList, 4, cl_int(cl_command_queue, CL_EVENTS)) \
  X(106, clEnqueueBarrierWithWaitList, 4, cl_int(cl_command_queue, CL_EVENTS)) \
  X(107, clGetExtensionFunctionAddressForPlatform, 2, void*(cl_platform_id, const char*)) \
  X(123, clCreateCommandQueueWithProperties, 4, cl_command_queue(cl_context, cl_device_id, const \
    cl_ulong*, cl_int*)) \
  X(124, clCreatePipe, 6, cl_mem(cl_context, cl_mem_flags, cl_uint, cl_uint, const std::intptr_t*, \
    cl_int*)) \
  X(125, clGetPipeInfo, 5, cl_int(cl_mem, CL_QUERY)) \
  X(126, clSVMAlloc, 4, void*(cl_context, cl_ulong, size_t, cl_uint)) \
  X(127, clSVMFree, 2, void(cl_context, void*)) \
  X(128, clEnqueueSVMFree, 8, cl_int(cl_command_queue, cl_uint, void**, void (*)(cl_command_queue, \
    cl_uint, void**, void*), void*, CL_EVENTS)) \
  X(129, clEnqueueSVMMemcpy, 8, cl_int(cl_command_queue, cl_bool, void*, const void*, size_t, \
    CL_EVENTS)) \
  X(130, clEnqueueSVMMemFill, 8, cl_int(cl_command_queue, void*, const void*, size_t, size_t, \
    CL_EVENTS)) \
  X(131, clEnqueueSVMMap, 8, cl_int(cl_command_queue, cl_bool, cl_ulong, void*, size_t, \
    CL_EVENTS)) \
  X(132, clEnqueueSVMUnmap, 5, cl_int(cl_command_queue, void*, CL_EVENTS)) \
  X(133, clCreateSamplerWithProperties, 3, cl_sampler(cl_context, const cl_ulong*, cl_int*)) \
  X(134, clSetKernelArgSVMPointer, 3, cl_int(cl_kernel, cl_uint, const void*)) \
  X(135, clSetKernelExecInfo, 4, cl_int(cl_kernel, cl_uint, size_t, const void*)) \
  X(137, clCloneKernel, 2, cl_kernel(cl_kernel, cl_int*)) \
  X(138, clCreateProgramWithIL, 4, cl_program(cl_context, const void*, size_t, cl_int*)) \
  X(139, clEnqueueSVMMigrateMem, 8, cl_int(cl_command_queue, cl_uint, const void**, Sizes, \
    cl_ulong, CL_EVENTS)) \
  X(140, clGetDeviceAndHostTimer, 3, cl_int(cl_device_id, cl_ulong*, cl_ulong*)) \
  X(141, clGetHostTimer, 2, cl_int(cl_device_id, cl_ulong*)) \
  X(142, clGetKernelSubGroupInfo, 8, cl_int(cl_kernel, cl_device_id, cl_uint, size_t, const void*, \
    size_t, void*, size_t*)) \
  X(143, clSetDefaultDeviceCommandQueue, 3, cl_int(cl_context, cl_device_id, cl_command_queue)) \
  X(144, clSetProgramReleaseCallback, 3, cl_int(cl_program, BuildCallback, void*)) \
  X(145, clSetProgramSpecializationConstant, 4, cl_int(cl_program, cl_uint, size_t, const void*)) \
  X(146, clCreateBufferWithProperties, 6, cl_mem(cl_context, const cl_ulong*, cl_mem_flags, \
    size_t, void*, cl_int*)) \
  X(147, clCreateImageWithProperties, 7, cl_mem(cl_context, const cl_ulong*, cl_mem_flags, const \
    cl_image_format*, const cl_image_desc*, void*, cl_int*)) \
  X(148, clSetContextDestructorCallback, 3, cl_int(cl_context, void (*)(cl_context, void*), \
    void*))
