// Log a digest of all that the program reads from a device.
#pragma once

namespace interposer {

/// It must run wherever the program may learn that a read has ended, and so reuse its memory.
void digest_finished_reads();

}  // namespace interposer
