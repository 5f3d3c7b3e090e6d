// The recorder notes nothing of a build or a kernel until its first launch.
#include "tracking/kernels.hpp"

namespace interposer {

void around_build(cl_program, Build&, const std::function<void()>& run_build) { run_build(); }
void on_kernel_created(cl_kernel, KernelObject&) {}

}  // namespace interposer
