// The handlers that save time on the host, whatever the kernels are. They end the chain.
#pragma once

#include "chain/hooks.hpp"

namespace interposer {

inline std::vector<Handler*> then_savings(std::vector<Handler*> chain) { return chain; }

}  // namespace interposer
