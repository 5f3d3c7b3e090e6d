// Writes a hundred times a cache's limit into it, and uses one entry all along.
#include <cstdio>

#include "tracking/disk_cache.hpp"

int main() {
  const interposer::DiskCache cache("test", 1 << 16);
  cache.write("kept", {"", std::string("1:\0", 3)});
  for (int i = 0; i < 6400; ++i) {
    cache.write(std::to_string(i), {std::string(1000, 'x')});
    if (cache.read("kept") != interposer::DiskCache::Fields{"", std::string("1:\0", 3)}) return 1;
  }
}
