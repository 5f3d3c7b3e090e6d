// The chain of a library that has no tuned kernels.
#include "savings/handlers.hpp"

namespace interposer {

std::vector<Handler*> handlers() { return then_savings({}); }

}  // namespace interposer
