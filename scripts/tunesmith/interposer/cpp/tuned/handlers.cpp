// The chain of `tunesmith run`.
#include "savings/handlers.hpp"

namespace interposer {

Handler track_programs, track_kernels, launch_tuned_forms;

std::vector<Handler*> handlers() {
  return then_savings({track_programs, track_kernels, launch_tuned_forms});
}

}  // namespace interposer
