// The observer notes where a program's time goes, how long its kernels run, and what it reads.
// Its handlers begin the chain, and only if TUNESMITH_OBSERVATIONS names a folder.
#pragma once

#include <cstdlib>

#include "chain/hooks.hpp"

namespace interposer {

Handler profile_queues, time_calls, follow_callbacks, time_launches, digest_reads,
    digest_reads_after_calls;

inline const char* observations_folder() { return std::getenv("TUNESMITH_OBSERVATIONS"); }

inline std::vector<Handler*> observed(std::vector<Handler*> chain) {
  if (!observations_folder()) return chain;
  if (std::getenv("TUNESMITH_DIGEST_READS")) {
    chain.insert(chain.begin(), {digest_reads_after_calls, digest_reads});
  }
  chain.insert(chain.begin(), {profile_queues, time_calls, follow_callbacks, time_launches});
  return chain;
}

}  // namespace interposer
