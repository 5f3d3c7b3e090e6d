// Just enough JSON to write a process's log.
#pragma once

#include <string>
#include <string_view>

namespace interposer {

inline std::string hexadecimal(std::string_view bytes) {
  std::string text;
  for (const unsigned char byte : bytes) {
    (text += "0123456789abcdef"[byte >> 4]) += "0123456789abcdef"[byte & 15];
  }
  return text;
}

inline std::string json_text(std::string_view text) {
  std::string json = "\"";
  for (const char letter : text) {
    const bool is_plain =
        static_cast<unsigned char>(letter) >= ' ' && letter != '"' && letter != '\\';
    json += is_plain ? std::string(1, letter) : "\\u00" + hexadecimal({&letter, 1});
  }
  return json + '"';
}

template <class Items, class Spell>
std::string json_list(const Items& items, Spell spell) {
  std::string json;
  for (const auto& item : items) json += (json.empty() ? "" : ",") + spell(item);
  return '[' + json + ']';
}

template <class Numbers>
std::string json_numbers(const Numbers& numbers) {
  return json_list(numbers, [](auto number) { return std::to_string(number); });
}

class JsonObject {
 public:
  JsonObject& json(std::string_view key, const std::string& value) {
    members_ += (members_.empty() ? "" : ",") + json_text(key) + ':' + value;
    return *this;
  }
  JsonObject& text(std::string_view key, std::string_view value) {
    return json(key, json_text(value));
  }
  JsonObject& number(std::string_view key, unsigned long long value) {
    return json(key, std::to_string(value));
  }

  std::string str() const { return '{' + members_ + '}'; }

 private:
  std::string members_;
};

}  // namespace interposer
