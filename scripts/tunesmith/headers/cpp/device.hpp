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
                   std::string_view extensions = {}, std::string_view driver = {})
      : limits(device_limits) {
    using namespace detail;
    const DeviceType type = identity.type;
    const CanonicalIdentity canonical(identity, vendor_spellings);
    const auto vendor = respell(canonical.identity.vendor, vendor_aliases);
    const auto architecture = canonical.identity.architecture;
    const auto name = respell(canonical.identity.name, device_aliases);
    join({Level::device, {type, vendor, architecture, name}});
    // Imported results often name a device without its architecture, or even its vendor.
    if (!is_shared_name(name)) {
      if (!architecture.empty()) join({Level::device, {type, vendor, {}, name}});
      if (!vendor.empty()) join({Level::device, {type, {}, {}, name}});
    }
    // Most of Intel's, Arm's, Apple's and Imagination's GPUs name no architecture.
    if (!architecture.empty()) join({Level::architecture, {type, vendor, architecture, {}}});
    join({Level::vendor, {type, vendor, {}, {}}});
    join({Level::type, {type, {}, {}, {}}});
    join({Level::global, {DeviceType::other, {}, {}, {}}});
    for (std::size_t i = 0; i < required_extensions.size(); ++i) {
      extensions_[i] = has_word(extensions, required_extensions[i]);
    }
    driver = trim(driver);
    has_driver_ = !driver.empty();
    while (driver_ < compared_drivers.size() && compared_drivers[driver_] != driver) ++driver_;
    if (max_device_options_length > 1) spell_options(canonical.identity);
  }

  Limits limits;

  /// Indices into `detail::groups`, narrowest first.
  constexpr Span<std::uint32_t> memberships() const { return {groups_, group_count_}; }
  constexpr bool has_extension(std::uint32_t index) const { return extensions_[index]; }

  /// Whether its driver is among these of `detail::compared_drivers`, or was not given.
  constexpr bool may_have_driver(Span<std::uint32_t> drivers) const {
    for (std::uint32_t each : drivers) {
      if (each == driver_) return true;
    }
    return !has_driver_;
  }

  /// The macros that describe it, for a text that asks which device it is built for.
  constexpr std::string_view options() const { return {options_, options_length_}; }

 private:
  constexpr void spell_options(const Identity& identity) {
    constexpr std::size_t longest_vendor = 64;  // no text can ask for a longer one
    add_to_options("-DTUNESMITH_VENDOR_");
    add_as_macro_name(identity.vendor.substr(0, longest_vendor));
    add_to_options("=1 -DTUNESMITH_TYPE_");
    add_as_macro_name(to_string(identity.type));
    add_to_options("=1");
    const std::string_view version = identity.architecture;  // as in SM9.0
    const std::size_t dot = version.find_first_not_of("0123456789", 2);
    if (detail::starts_with(version, "SM") && dot > 2 && dot + 2 == version.size() &&
        version[dot] == '.' && version.back() >= '0' && version.back() <= '9') {
      add_to_options(" -DTUNESMITH_COMPUTE_CAPABILITY=");
      add_to_options(version.substr(2, dot - 2));
      add_to_options(version.substr(dot + 1));
    }
  }

  constexpr void add_to_options(std::string_view text) {
    for (char c : text.substr(0, sizeof options_ - options_length_))
      options_[options_length_++] = c;
  }

  constexpr void add_as_macro_name(std::string_view word) {
    for (char c : word) {
      const bool is_kept = (c >= 'A' && c <= 'Z') || (c >= '0' && c <= '9');
      const char spelt = c >= 'a' && c <= 'z' ? static_cast<char>(c - 'a' + 'A')
                         : is_kept            ? c
                                              : '_';
      if ((c & 0xC0) != 0x80) add_to_options({&spelt, 1});  // one for each character of UTF-8
    }
  }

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
  std::uint32_t driver_ = 0;
  bool has_driver_ = false;
  bool extensions_[detail::required_extensions.size() + 1] = {};
  char options_[detail::max_device_options_length] = {};
  std::size_t options_length_ = 0;
};

}  // namespace tunesmith
