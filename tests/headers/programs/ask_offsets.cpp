// Prints the rank that the kernel of `add_recorded` gets at each of the given offsets.
#include <tunesmith/tuning.hpp>

#include <cstdio>
#include <cstdlib>

using namespace tunesmith;

int main(int count, char** words) {
  const Device device({DeviceType::gpu, "Intel", "", "UHD 620"}, {256, {256, 256, 1}, 0});
  const int from = 0, to = 0, by = 5;
  const std::uint64_t seed = 1;
  const Passed arguments[] = {Passed::buffer(&from), Passed::buffer(&to), Passed::value(by),
                              Passed::value(seed)};
  for (int i = 1; i < count; ++i) {
    const std::size_t offset = std::strtoul(words[i], nullptr, 10), global = 64;
    const Request request{1, &offset, &global, nullptr, arguments};
    std::printf("%d\n", static_cast<int>(lookup(find_recorded("key"), device, request).rank));
  }
}
