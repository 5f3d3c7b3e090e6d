#pragma once

#include <charconv>
#include <cstddef>
#include <cstdint>
#include <optional>
#include <string_view>

#include "identity.hpp"
#include "kernel.hpp"

namespace tunesmith {

/// A string in a buffer of its own.
template <std::size_t Capacity>
class Text {
 public:
  Text() { characters_[0] = '\0'; }

  const char* c_str() const { return characters_; }
  operator std::string_view() const { return {characters_, size_}; }

  Text& operator+=(std::string_view more) {
    size_ += more.copy(characters_ + size_, Capacity - size_);
    characters_[size_] = '\0';
    return *this;
  }

 private:
  char characters_[Capacity + 1];
  std::size_t size_ = 0;
};

enum class Refusal {
  none,
  not_tuned,
  size_names,
  size_range,
  extension,
  nothing_fits,
  known_wrong
};

constexpr const char* to_string(Refusal refusal) {
  constexpr const char* reasons[] = {
      "a configuration was found",
      "the kernel has no tuned configuration",
      "name each of the kernel's sizes once, and no other",
      "a size is zero, negative or too large",
      "the device lacks an extension that the kernel requires",
      "no configuration fits this size and device",
      "tuning found the kernel itself wrong at this size or on this device",
  };
  return reasons[static_cast<int>(refusal)];
}

/// The arguments of one clEnqueueNDRangeKernel.
struct Launch {
  const char* entry_point;
  std::uint32_t dimensions;
  std::size_t global[3];  // 1 in unused dimensions
  std::size_t local[3];   // the same, or all 0 where the driver chooses
  std::size_t offset[3] = {};

  const std::size_t* local_or_null() const { return local[0] ? local : nullptr; }
  const std::size_t* offset_or_null() const {
    return offset[0] || offset[1] || offset[2] ? offset : nullptr;
  }
};

/// The answer of a lookup. It is false if it is a refusal, which has no parameters or launches.
struct Choice {
  const Kernel* kernel = &detail::no_kernel;
  Refusal refusal = Refusal::not_tuned;
  Level level = Level::global;
  std::uint32_t rank = 0;   // in its shortlist, from 1
  std::uint32_t entry = 0;  // what `tunesmith trace` takes, after the kernel's key
  std::uint64_t local_memory = 0;
  // Of a recorded kernel: equal for equal texts and options, and 0 for what the program built.
  std::uint32_t program = 0;
  bool assumption_failed = false;  // so that an earlier entry was passed over
  bool driver_differed = false;    // likewise, from those under which an entry was compared

  explicit operator bool() const { return refusal == Refusal::none; }

  /// To be enqueued in this order. Empty where results were imported without their kernel.
  Span<Launch> launches() const { return {launch_list, *this ? kernel->steps.size() : 0}; }

  std::optional<std::int64_t> parameter(std::string_view name) const {
    const std::size_t column = position(kernel->parameters, name);
    return column == detail::none ? std::nullopt : defined(number(column));
  }

  /// The same as text, which also serves for a parameter that is no integer.
  Text<detail::max_value_length> parameter_text(std::string_view name) const {
    const std::size_t column = position(kernel->parameters, name);
    return column == detail::none ? Text<detail::max_value_length>() : spell(column);
  }

  /// The text to build. There must be one: `kernel->source` is null where there is not.
  const Source& source() const { return is_rewritten() ? *recipe->rewritten : *kernel->source; }

  bool is_rewritten() const { return recipe->rewritten; }

  /// Whether it is the kernel's own text, and needs no facts of a launch.
  bool serves_any_launch() const { return !is_rewritten() && recipe->assumptions.empty(); }

  /// For clBuildProgram.
  Text<detail::max_options_length> options() const {
    Text<detail::max_options_length> text;
    if (!*this) return text;
    text += recipe->options;
    const auto add = [&](std::string_view word) -> auto& {
      return (text += std::string_view(text).empty() ? "" : " ") += word;
    };
    for (std::size_t column = 0; column < kernel->parameters.size(); ++column) {
      if (!kernel->parameters[column].is_macro) continue;
      const auto value = macro_text(column);
      // Where the kernel is unknown, an empty text stands for a parameter that was not given.
      if (std::string_view(value).empty() && !kernel->source) continue;
      ((add("-D") += kernel->parameters[column].name) += "=") += value;
    }
    for (std::size_t i = 0; i < kernel->plan.size_macros.size(); ++i) {
      ((add("-D") += kernel->plan.size_macros[i].name) += "=") += digits(size_macros[i]);
    }
    if (kernel->plan.tests_device) add(device_options);
    return text;
  }

  /// The value of a scalar argument that follows from sizes and parameters.
  std::optional<std::int64_t> value(std::string_view argument) const {
    return amount(argument, true);
  }

  /// The same, of one that takes a parameter whose values are reals.
  std::optional<double> real_value(std::string_view argument) const {
    const std::size_t index = position(kernel->arguments, argument);
    if (index == detail::none || kernel->arguments[index].real == detail::none) return std::nullopt;
    return real_at(index);
  }

  /// The elements of a buffer or a __local array.
  std::optional<std::int64_t> count(std::string_view argument) const {
    return amount(argument, false);
  }

  std::optional<std::size_t> bytes(std::string_view argument) const {
    if (!count(argument)) return std::nullopt;
    return bytes_at(position(kernel->arguments, argument));
  }

  /// The size at which this entry was measured.
  std::optional<std::int64_t> tuned_size(std::string_view name) const {
    const std::size_t index = position(kernel->sizes, name);
    if (index == detail::none) return std::nullopt;
    return defined(kernel->tables.tuned_sizes[size_index * kernel->sizes.size() + index]);
  }

  // For the lookup and the runtime.
  std::uint32_t row = 0, size_index = 0;
  const detail::Recipe* recipe = &detail::no_recipe;
  bool has_own_work_group = false;  // not that of its row
  std::int64_t size_macros[detail::max_size_macros] = {};
  Text<detail::max_device_options_length> device_options;
  Launch launch_list[detail::max_launches] = {};
  std::int64_t amounts[detail::max_arguments] = {};

  std::size_t bytes_at(std::size_t argument) const {
    return static_cast<std::size_t>(amounts[argument]) * kernel->arguments[argument].element_bytes;
  }

  double real_at(std::size_t argument) const {
    return kernel->tables.reals[cell(kernel->arguments[argument].real)];
  }

  /// Free of spaces, since drivers differ in how they quote an option: a comment is a space.
  Text<detail::max_value_length> macro_text(std::size_t column) const {
    const auto value = spell(column);
    Text<detail::max_value_length> text;
    for (std::string_view rest = detail::trim(value); !rest.empty();) {
      const std::string_view word = rest.substr(0, rest.find_first_of(detail::blanks));
      rest = detail::trim(rest.substr(word.size()));
      (text += word) += rest.empty() ? "" : "/**/";
    }
    return text;
  }

 private:
  static Text<detail::max_value_length> digits(std::int64_t number) {
    char characters[20];
    const char* end = std::to_chars(characters, characters + sizeof characters, number).ptr;
    Text<detail::max_value_length> text;
    return text += std::string_view(characters, static_cast<std::size_t>(end - characters));
  }

  static std::optional<std::int64_t> defined(std::int64_t value) {
    return value == detail::undefined ? std::nullopt : std::optional<std::int64_t>(value);
  }

  template <class Named>
  std::size_t position(Span<Named> items, std::string_view name) const {
    for (std::size_t index = 0; *this && index < items.size(); ++index) {
      if (items[index].name == name) return index;
    }
    return detail::none;
  }

  std::optional<std::int64_t> amount(std::string_view name, bool of_scalar) const {
    const std::size_t index = position(kernel->arguments, name);
    if (index == detail::none) return std::nullopt;
    const bool is_scalar = kernel->arguments[index].role == Role::computed;
    return is_scalar == of_scalar ? defined(amounts[index]) : std::nullopt;
  }

  std::uint32_t cell(std::size_t column) const {
    return kernel->tables.cells[std::size_t{row} * kernel->tables.row_length + column];
  }

  std::int64_t number(std::size_t column) const {
    if (has_own_work_group && column < 3) {
      return static_cast<std::int64_t>(launch_list[0].local[column]);
    }
    return kernel->tables.numbers[cell(column)];
  }

  Text<detail::max_value_length> spell(std::size_t column) const {
    Text<detail::max_value_length> text;
    if (kernel->tables.texts) return text += kernel->tables.texts[cell(column)];
    return digits(number(column));
  }
};

}  // namespace tunesmith
