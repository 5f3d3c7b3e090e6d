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

constexpr std::string_view trim(std::string_view text) {
  constexpr std::string_view blanks = " \t\n\v\f\r";
  const std::size_t first = text.find_first_not_of(blanks);
  if (first == std::string_view::npos) return {};
  return text.substr(first, text.find_last_not_of(blanks) + 1 - first);
}

constexpr bool equal_but_for_case(std::string_view a, std::string_view b) {
  const auto lower = [](char c) { return c >= 'A' && c <= 'Z' ? c - 'A' + 'a' : +c; };
  if (a.size() != b.size()) return false;
  for (std::size_t i = 0; i < a.size(); ++i) {
    if (lower(a[i]) != lower(b[i])) return false;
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

constexpr int compare(const Group& a, const Group& b) {
  if (a.level != b.level) return a.level < b.level ? -1 : 1;
  const Identity &x = a.identity, &y = b.identity;
  if (x.type != y.type) return x.type < y.type ? -1 : 1;
  if (const int order = x.vendor.compare(y.vendor)) return order;
  if (const int order = x.architecture.compare(y.architecture)) return order;
  return x.name.compare(y.name);
}

}  // namespace detail
