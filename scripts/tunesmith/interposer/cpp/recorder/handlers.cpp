// The chain of `tunesmith record`.
#include "chain/hooks.hpp"

namespace interposer {

Handler mark_driver_version, collect_after_waits, profile_queues, track_objects, search_for_sources,
    track_programs, track_kernels, record_launches;

std::vector<Handler*> handlers() {
  return {mark_driver_version, collect_after_waits, profile_queues, track_objects,
          search_for_sources,  track_programs,      track_kernels,  record_launches};
}

}  // namespace interposer
