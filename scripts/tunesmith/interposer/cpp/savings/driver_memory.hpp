// Host addresses that the driver has handed out: maps and shared virtual memory. A transfer from
// there needs no staging, and the host may not even be allowed to touch it.
#pragma once

namespace interposer {

bool is_driver_memory(const void* address);

}  // namespace interposer
