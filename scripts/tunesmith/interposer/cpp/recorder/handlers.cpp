// The chain of `tunesmith record`.
#include "chain/hooks.hpp"

namespace interposer {

Handler collect_after_waits, profile_queues, track_objects, track_programs, track_kernels,
    record_launches;

std::vector<Handler*> handlers() {
  return {collect_after_waits, profile_queues, track_objects,
          track_programs,      track_kernels,  record_launches};
}

}  // namespace interposer
