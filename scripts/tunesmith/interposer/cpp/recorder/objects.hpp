// Tell memory objects and samplers from scalars of the same size.
#pragma once

#include <CL/cl.h>

#include "tracking/kernels.hpp"

namespace interposer {

/// Null unless the argument is one that the program has created and still holds.
cl_mem memory_of(const KernelArgument& argument);
cl_sampler sampler_of(const KernelArgument& argument);

}  // namespace interposer
