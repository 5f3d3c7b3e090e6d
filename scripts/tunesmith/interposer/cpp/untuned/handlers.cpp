// The chain of a library that has no tuned kernels.
#include "savings/handlers.hpp"

namespace interposer {

Handler track_callbacks;

std::vector<Handler*> handlers() { return then_savings({track_callbacks}); }

}  // namespace interposer
