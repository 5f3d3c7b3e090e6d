// Describes devices that this machine lacks. Each line of input holds one's answers.
#include <tunesmith/runtime.hpp>

#include <iostream>

static std::map<cl_uint, std::string> answers;

static cl_int answer(cl_uint name, std::size_t room, void* value, std::size_t* size) {
  const std::string& bytes = answers[name];
  if (size) *size = bytes.size();
  if (value) bytes.copy(static_cast<char*>(value), room);
  return CL_SUCCESS;
}

cl_int clGetDeviceInfo(cl_device_id, cl_device_info name, std::size_t room, void* value,
                       std::size_t* size) {
  return answer(name, room, value, size);
}

cl_int clGetPlatformInfo(cl_platform_id, cl_platform_info name, std::size_t room, void* value,
                         std::size_t* size) {
  return answer(name, room, value, size);
}

int main() {
  cl_uint name;
  for (std::string hex; std::cin >> name >> hex;) {
    answers[name].clear();
    for (std::size_t i = 0; i < hex.size(); i += 2) {
      answers[name] += static_cast<char>(std::stoi(hex.substr(i, 2), nullptr, 16));
    }
    if (name != 0) continue;
    const auto it = tunesmith::describe(nullptr);
    std::cout << to_string(it.type) << '|' << it.vendor << '|' << it.architecture << '|' << it.name
              << '|' << it.driver << '|' << it.platform << '\n';
  }
}
