#pragma once

#include <cstddef>
#include <cstdint>
#include <string_view>

#include "identity.hpp"
#include "project.hpp"
#include "source.hpp"

namespace tunesmith {

/// A device, placed among the measured ones. Make it once and keep it; it refers to no string.
class Device {
 public:
  constexpr Device(const Identity& identity, const Limits& device_limits,
                   std::string_view extensions = {})
      : limits(device_limits) {
    using namespace detail;
    const DeviceType type = identity.type;
    const auto vendor = respell(respell(identity.vendor, vendor_spellings), vendor_aliases);
    const auto architecture = trim(identity.architecture);
    const auto name = respell(identity.name, device_aliases);
    join({Level::device, {type, vendor, architecture, name}});
    // Imported results often name a device without its architecture, or even its vendor.
    if (!architecture.empty()) join({Level::device, {type, vendor, {}, name}});
    if (!vendor.empty()) join({Level::device, {type, {}, {}, name}});
    join({Level::architecture, {type, vendor, architecture, {}}});
    join({Level::vendor, {type, vendor, {}, {}}});
    join({Level::type, {type, {}, {}, {}}});
    join({Level::global, {DeviceType::other, {}, {}, {}}});
    for (std::size_t i = 0; i < required_extensions.size(); ++i) {
      extensions_[i] = has_word(extensions, required_extensions[i]);
    }
  }

  Limits limits;

  /// Indices into `detail::groups`, narrowest first.
  constexpr Span<std::uint32_t> memberships() const { return {groups_, group_count_}; }
  constexpr bool has_extension(std::uint32_t index) const { return extensions_[index]; }

 private:
  constexpr void join(const detail::Group& group) {
    std::size_t low = 0, high = detail::groups.size();
    while (low < high) {
      const std::size_t middle = low + (high - low) / 2;
      const int order = detail::compare(detail::groups[middle], group);
      if (order == 0) {
        groups_[group_count_++] = static_cast<std::uint32_t>(middle);
        return;
      }
      if (order < 0) {
        low = middle + 1;
      } else {
        high = middle;
      }
    }
  }

  std::uint32_t groups_[7] = {};
  std::size_t group_count_ = 0;
  bool extensions_[detail::required_extensions.size() + 1] = {};
};

}  // namespace tunesmith
