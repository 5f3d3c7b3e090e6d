// Reuse the buffers that the program frees.
#pragma once

#include "contexts.hpp"

namespace interposer {

/// The flags that say who may read and write. A buffer with any other is never reused.
inline constexpr cl_mem_flags access_flags = CL_MEM_READ_WRITE | CL_MEM_WRITE_ONLY |
                                             CL_MEM_READ_ONLY | CL_MEM_HOST_WRITE_ONLY |
                                             CL_MEM_HOST_READ_ONLY | CL_MEM_HOST_NO_ACCESS;

/// A buffer that no command uses, and that is not cleared: the caller writes all of it. Or null.
cl_mem create_buffer_to_overwrite(const std::shared_ptr<WatchedContext>& context,
                                  cl_mem_flags flags, size_t bytes);

}  // namespace interposer
