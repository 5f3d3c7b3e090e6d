#include "settings.hpp"

#include <algorithm>
#include <charconv>
#include <cstdio>
#include <cstdlib>
#include <string>
#include <string_view>
#include <vector>

#include "text.hpp"

/// A platform's name, a device's name and its savings, for each device, and then a null. Only a
/// library that the workflow has built has it.
extern "C" [[gnu::weak, gnu::visibility("hidden")]] const char* const measured_savings[];

namespace interposer {
namespace {

constexpr std::pair<std::string_view, size_t Savings::*> savings_by_name[] = {
    {"builds", &Savings::builds},   {"buffers", &Savings::buffers},
    {"queues", &Savings::queues},   {"threads", &Savings::threads},
    {"piece", &Savings::piece},     {"threshold", &Savings::threshold},
    {"stream", &Savings::stream},   {"nonblocking", &Savings::nonblocking},
    {"uploads", &Savings::uploads}, {"after", &Savings::after},
};

bool assign_saving(Savings& savings, std::string_view assignment) {
  const size_t sign = assignment.find('=');
  if (sign == assignment.npos) return false;
  const std::string_view value = tunesmith::detail::trim(assignment.substr(sign + 1));
  for (const auto& [name, member] : savings_by_name) {
    if (name != tunesmith::detail::trim(assignment.substr(0, sign))) continue;
    const auto [end, error] = std::from_chars(value.begin(), value.end(), savings.*member);
    return error == std::errc() && end == value.end();
  }
  return false;
}

/// A text with a mistake switches everything off.
Savings parse_savings(const char* whole) {
  Savings savings;
  bool is_valid = true;
  for (std::string_view text = whole; is_valid && !text.empty() && text != "off";) {
    const size_t comma = std::min(text.find(','), text.size());
    is_valid = assign_saving(savings, text.substr(0, comma));
    text.remove_prefix(std::min(comma + 1, text.size()));
  }
  if (is_valid && savings.piece >= 256 && savings.piece <= 64 << 20) return savings;
  std::fprintf(stderr,
               "tunesmith: savings are off, since TUNESMITH_SAVINGS is `%s`; write `off`, or "
               "numbers as in `builds=1,buffers=1,threads=4,piece=2097152`, where a piece has "
               "256 bytes to 64 MiB\n",
               whole);
  return {};
}

struct SavingsEntry {
  const char *platform, *device;  // null for every device
  Savings savings;
};

std::vector<SavingsEntry>& savings_entries() {
  static auto& all = *new auto([] {
    std::vector<SavingsEntry> entries;
    const char* const forced = std::getenv("TUNESMITH_SAVINGS");
    if (forced && *forced) return decltype(entries){{nullptr, nullptr, parse_savings(forced)}};
    for (auto* row = measured_savings; row && *row; row += 3) {
      entries.push_back({row[0], row[1], parse_savings(row[2])});
    }
    return entries;
  }());
  return all;
}

template <class Query, class Object>
std::string text_or_empty(Query query, Object object, cl_uint what) {
  char text[1024] = "";
  query(object, what, sizeof text - 1, text, nullptr);
  return std::string(tunesmith::detail::trim(text));
}

}  // namespace

const Savings& savings_for(cl_device_id device) {
  static constexpr Savings none;
  const MovedTo driver;
  cl_platform_id platform = nullptr;
  if (savings_entries().empty() ||
      clGetDeviceInfo(device, CL_DEVICE_PLATFORM, sizeof platform, &platform, nullptr)) {
    return none;
  }
  // Markers with wait lists and fills came with OpenCL 1.2.
  if (text_or_empty(clGetDeviceInfo, device, CL_DEVICE_VERSION) < "OpenCL 1.2") return none;
  const std::string platform_name = text_or_empty(clGetPlatformInfo, platform, CL_PLATFORM_NAME);
  const std::string name = text_or_empty(clGetDeviceInfo, device, CL_DEVICE_NAME);
  for (const SavingsEntry& each : savings_entries()) {
    if (!each.device || (each.platform == platform_name && each.device == name))
      return each.savings;
  }
  return none;
}

bool is_ever_on(size_t Savings::* saving) {
  return std::any_of(savings_entries().begin(), savings_entries().end(),
                     [&](const SavingsEntry& each) { return each.savings.*saving; });
}

bool is_ever_staged(double bytes) {
  for (const SavingsEntry& each : savings_entries()) {
    if (each.savings.threads && bytes >= each.savings.threshold) return true;
  }
  return false;
}

/// For the step that measures. It changes what TUNESMITH_SAVINGS has forced, also in the contexts
/// that exist. A saving that the variable left off stays off.
/// Precondition: no other thread is in an OpenCL call.
extern "C" void tunesmith_force_savings(const char* text) {
  for (SavingsEntry& each : savings_entries()) each.savings = parse_savings(text);
}

}  // namespace interposer
