// Prints, for each `Family precision` on standard input, the row that CLBlast's lookup gives the
// device at the platform and position on the command line.
#define CL_TARGET_OPENCL_VERSION 120
#include <clblast.h>

#include <iostream>
#include <string>

int main(int argc, char** argv) {
  cl_platform_id platforms[64];
  cl_device_id devices[64];
  if (argc != 3 || clGetPlatformIDs(64, platforms, nullptr) ||
      clGetDeviceIDs(platforms[std::stoi(argv[1])], CL_DEVICE_TYPE_ALL, 64, devices, nullptr)) {
    return 1;
  }
  std::string family;
  for (int precision; std::cin >> family >> precision;) {
    std::unordered_map<std::string, std::size_t> row;
    const auto status = clblast::RetrieveParameters(
        devices[std::stoi(argv[2])], family, static_cast<clblast::Precision>(precision), row);
    if (status != clblast::StatusCode::kSuccess) return 1;
    for (const auto& [name, value] : row) std::cout << name << '=' << value << ' ';
    std::cout << '\n';
  }
}
