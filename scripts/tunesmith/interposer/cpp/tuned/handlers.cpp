// The chain of `tunesmith run`.
#include "savings/handlers.hpp"

#include "observer/handlers.hpp"
#include "project.hpp"
#include "statistics.hpp"
#include "tracking/driver_version.hpp"

namespace interposer {

Handler track_callbacks, track_programs, track_kernels, prefetch_tuned_forms, launch_tuned_forms;

/// Elsewhere the mark would only have the program build what it has cached.
void mark_driver_version_as_recorded(Hooks& hooks) {
  for (const project::Recording& each : project::all_recordings) {
    if (was_saved_under_mark(each.program)) return add_version_mark(hooks);
  }
}

std::vector<Handler*> handlers() {
  if (project::all_recordings.empty() && !are_statistics_wanted())
    return observed(then_savings({}));
  return observed(then_savings({mark_driver_version_as_recorded, track_callbacks, track_programs,
                                track_kernels, prefetch_tuned_forms, launch_tuned_forms}));
}

}  // namespace interposer
