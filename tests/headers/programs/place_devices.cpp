// Prints the level at which each GPU is served. The input is vendor|architecture|name| for each.
#include <tunesmith/tuning.hpp>

#include <iostream>
#include <string>

int main() {
  const auto read = [](std::string& field) { return !!std::getline(std::cin, field, '|'); };
  for (std::string vendor, architecture, name; read(vendor) && read(architecture) && read(name);) {
    const tunesmith::Device device({tunesmith::DeviceType::gpu, vendor, architecture, name}, {});
    std::cout << to_string(tunesmith::lookup(tunesmith::kernels::k, device, {}).level) << '\n';
  }
}
