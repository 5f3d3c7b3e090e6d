// The handlers that save time on the host, whatever the kernels are. They end the chain.
#pragma once

#include "chain/hooks.hpp"

namespace interposer {

Handler cache_builds;

inline std::vector<Handler*> then_savings(std::vector<Handler*> chain) {
  chain.push_back(cache_builds);
  return chain;
}

}  // namespace interposer
