// Writes each embedded source to a numbered file, and prints its key.
#include <one/tuning.hpp>
#include <two/tuning.hpp>

#include <cerrno>
#include <fstream>
#include <iostream>

const one::Source* in_another_unit();

static_assert(one::find_source("class") == &one::sources::class_);
static_assert(one::kernels::k_Pragma.source == &one::sources::k_Pragma);
static_assert(!one::find_source("absent") && two::all_sources.empty());
static_assert(USERS_MACRO == 5);

int main(int, char** argv) {
  int number = 0;
  for (const one::Source* source : one::all_sources) {
    std::ofstream(argv[1] + std::to_string(number++), std::ios::binary) << source->text();
    for (std::string_view piece : source->pieces) {
      if (piece.size() > 16380) return 1;
    }
  }
  const two::Device device({two::DeviceType::gpu, "", "", ""}, {1, {1, 1, 1}, 0});
  std::cout << lookup(*two::all_kernels[0], device, {}).options().c_str();
  return in_another_unit() != &one::sources::class_;
}
