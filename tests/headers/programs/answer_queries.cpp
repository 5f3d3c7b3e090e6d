// Answers lookups from standard input. Fields are separated by `|`.
#include <tunesmith/tuning.hpp>

#include <cstdlib>
#include <iostream>
#include <sstream>
#include <vector>

using namespace tunesmith;

static bool allocation_forbidden = false;

void* operator new(std::size_t bytes) {
  if (allocation_forbidden) std::abort();
  return std::malloc(bytes);
}
void operator delete(void* block) noexcept { std::free(block); }
void operator delete(void* block, std::size_t) noexcept { std::free(block); }

static void print(const Choice& choice, std::string_view options) {
  std::cout << to_string(choice.level) << " rank " << choice.rank << " entry " << choice.entry
            << " memory " << choice.local_memory << " options " << options << " |";
  for (const auto& each : choice.kernel->parameters) {
    std::cout << ' ' << each.name << '=' << choice.parameter_text(each.name).c_str();
  }
  for (const auto& each : choice.kernel->sizes) {
    if (const auto size = choice.tuned_size(each.name))
      std::cout << ' ' << each.name << '=' << *size;
  }
  for (const Argument& each : choice.kernel->arguments) {
    const auto amount =
        each.role == Role::computed ? choice.value(each.name) : choice.count(each.name);
    if (amount) std::cout << ' ' << each.name << '=' << *amount;
    if (const auto real = choice.real_value(each.name))
      std::cout << ' ' << each.name << '=' << *real;
  }
  for (const Launch& launch : choice.launches()) {
    std::cout << ' ' << launch.entry_point;
    for (std::uint32_t i = 0; i < launch.dimensions; ++i) {
      std::cout << ' ' << launch.global[i] << '/' << (launch.local_or_null() ? launch.local[i] : 0)
                << '+' << launch.offset[i];
    }
  }
}

int main() {
  for (std::string line; std::getline(std::cin, line); std::cout << '\n') {
    std::istringstream rest(line);
    std::string key, vendor, architecture, name, extensions;
    for (std::string* field : {&key, &vendor, &architecture, &name, &extensions}) {
      std::getline(rest, *field, '|');
    }
    int type;
    Limits limits;
    rest >> type >> limits.work_group_size >> limits.local_memory >> limits.compute_units;
    for (auto& most : limits.work_item_sizes) rest >> most;
    std::string names[8];
    std::vector<Dimension> size;
    for (long long value; rest >> names[size.size()] >> value;)
      size.push_back({names[size.size()], value});

    allocation_forbidden = true;
    const Device device({static_cast<DeviceType>(type), vendor, architecture, name}, limits,
                        extensions);
    const Choice choice = lookup(*find_kernel(key), device, size);
    const auto options = choice.options();
    allocation_forbidden = false;
    if (choice) {
      print(choice, options);
    } else {
      std::cout << "refusal " << static_cast<int>(choice.refusal) << choice.launches().size();
    }
  }
}
