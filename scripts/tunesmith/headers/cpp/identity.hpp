#pragma once

#include <cstddef>
#include <cstdint>
#include <string_view>

#include "source.hpp"
#include "text.hpp"

namespace tunesmith {

enum class DeviceType { cpu, gpu, accelerator, other };

/// One piece of hardware, whatever its driver's version.
struct Identity {
  DeviceType type;
  std::string_view vendor, architecture, name;
};

struct Limits {
  std::uint64_t work_group_size;
  std::uint64_t work_item_sizes[3];
  std::uint64_t local_memory;
  // Only for constraints that name them, which no entry meets while they are 0.
  std::uint64_t compute_units = 0, allocation = 0, global_memory = 0;
  bool non_uniform = true;  // a grid may be no multiple of the work-group
};

/// Whose measurements an answer rests on. `local` is a result of the runtime's own tuning.
enum class Level { local, device, architecture, vendor, type, global };

constexpr const char* to_string(DeviceType type) {
  constexpr const char* names[] = {"cpu", "gpu", "accelerator", "other"};
  return names[static_cast<int>(type)];
}

constexpr const char* to_string(Level level) {
  constexpr const char* names[] = {"local", "device", "architecture", "vendor", "type", "global"};
  return names[static_cast<int>(level)];
}

namespace detail {

/// The devices that share a shortlist. Fields that the level does not use are empty.
struct Group {
  Level level;
  Identity identity;
};

struct Spelling {
  std::string_view given, meant;
};

constexpr char lower_case(char c) {
  return c >= 'A' && c <= 'Z' ? static_cast<char>(c - 'A' + 'a') : c;
}

constexpr bool equal_but_for_case(std::string_view a, std::string_view b) {
  if (a.size() != b.size()) return false;
  for (std::size_t i = 0; i < a.size(); ++i) {
    if (lower_case(a[i]) != lower_case(b[i])) return false;
  }
  return true;
}

constexpr std::string_view respell(std::string_view name, Span<Spelling> spellings) {
  name = trim(name);
  for (const Spelling& spelling : spellings) {
    if (equal_but_for_case(spelling.given, name)) return spelling.meant;
  }
  return name;
}

/// Whether `word` is among the blank-separated `words`.
constexpr bool has_word(std::string_view words, std::string_view word) {
  for (auto at = words.find(word); at != std::string_view::npos; at = words.find(word, at + 1)) {
    const std::size_t end = at + word.size();
    if ((at == 0 || words[at - 1] == ' ') && (end == words.size() || words[end] == ' '))
      return true;
  }
  return false;
}

constexpr bool starts_with(std::string_view text, std::string_view start) {
  return text.substr(0, start.size()) == start;
}

constexpr bool contains(std::string_view text, std::string_view part) {
  return text.find(part) != std::string_view::npos;
}

/// An identity without what a system update or a firmware setting changes.
class CanonicalIdentity {
 public:
  constexpr CanonicalIdentity(const Identity& reported, Span<Spelling> vendors)
      : identity{reported.type, respell(reported.vendor, vendors), trim(reported.architecture),
                 trim(reported.name)} {
    if (const auto at = identity.name.rfind(" ("); at != std::string_view::npos) {
      const std::string_view remarks = identity.name.substr(at + 2);
      if (starts_with(remarks, "radeonsi,") || contains(remarks, "DRM ") ||
          contains(remarks, "LLVM ")) {
        identity.name = trim(identity.name.substr(0, at));
        if (identity.architecture.empty()) identity.architecture = mesa_chip(remarks);
      }
    }
    identity.architecture = without_features(identity.architecture);
    identity.name = without_features(identity.name);
    if (!starts_with(identity.name, "gfx")) return;
    // ROCm's own name for a card is that of its architecture.
    if (identity.vendor.empty()) identity.vendor = "AMD";
    if (identity.architecture.empty()) identity.architecture = identity.name;
  }
  CanonicalIdentity(const CanonicalIdentity&) = delete;  // `identity` may refer to `chip_`

  Identity identity;

 private:
  /// As in `radeonsi, navi21, LLVM 17.0.6, DRM 3.57, 6.8.0)`. Old versions use capitals.
  constexpr std::string_view mesa_chip(std::string_view remarks) {
    constexpr std::string_view driver = "radeonsi, ";
    if (starts_with(remarks, driver)) remarks.remove_prefix(driver.size());
    const auto chip = remarks.substr(0, remarks.find_first_of(" ,)")).substr(0, sizeof chip_);
    if (chip == "DRM" || chip == "LLVM" || chip == "ACO") return {};
    for (std::size_t i = 0; i < chip.size(); ++i) chip_[i] = lower_case(chip[i]);
    return {chip_, chip.size()};
  }

  /// As in `gfx906:sramecc+:xnack-`.
  static constexpr std::string_view without_features(std::string_view target) {
    return starts_with(target, "gfx") ? target.substr(0, target.find_first_of(":+")) : target;
  }

  char chip_[32] = {};  // Mesa's own limit
};

/// Whether several generations report this name, so that it alone names no device.
constexpr bool is_shared_name(std::string_view name) {
  if (name.find_first_of("0123456789") != std::string_view::npos) return false;
  for (std::size_t at = 0; at < name.size(); ++at) {
    if (equal_but_for_case(name.substr(at, 6), "adreno")) return true;
  }
  return name == "AMD Radeon Graphics" || name == "AMD Radeon(TM) Graphics";
}

constexpr int compare(const Group& a, const Group& b) {
  if (a.level != b.level) return a.level < b.level ? -1 : 1;
  const Identity &x = a.identity, &y = b.identity;
  if (x.type != y.type) return x.type < y.type ? -1 : 1;
  if (const int order = x.vendor.compare(y.vendor)) return order;
  if (const int order = x.architecture.compare(y.architecture)) return order;
  return x.name.compare(y.name);
}

}  // namespace detail

}  // namespace tunesmith
