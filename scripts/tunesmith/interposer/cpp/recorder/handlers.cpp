// The chain of `tunesmith record`.
#include "observer/handlers.hpp"

#include "folder.hpp"

namespace interposer {

Handler mark_driver_version, track_objects, search_for_sources, track_programs, track_kernels,
    record_launches;

std::vector<Handler*> handlers() {
  if (!recording_path()) return observed({});  // the plain side of `tunesmith compare`
  return observed({mark_driver_version, track_objects, search_for_sources, track_programs,
                   track_kernels, record_launches});
}

}  // namespace interposer
