// The handlers that save time on the host, whatever the kernels are. They end the chain.
#pragma once

#include "chain/hooks.hpp"

namespace interposer {

Handler cache_builds, stage_uploads, backdate_events, stage_transfers, watch_driver_memory,
    reuse_buffers, watch_contexts, give_way_in_shortages;

inline std::vector<Handler*> then_savings(std::vector<Handler*> chain) {
  chain.insert(chain.end(),
               {cache_builds, stage_uploads, backdate_events, stage_transfers, watch_driver_memory,
                reuse_buffers, watch_contexts, give_way_in_shortages});
  return chain;
}

}  // namespace interposer
