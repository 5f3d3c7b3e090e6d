#pragma once

#include <algorithm>
#include <array>
#include <charconv>
#include <cstddef>
#include <cstdint>
#include <string>
#include <string_view>
#include <utility>
#include <vector>

#include "arithmetic.hpp"
#include "identity.hpp"
#include "opencl.hpp"

namespace tunesmith {

/// A fault in a saved table. The message starts with the file and the line.
class TableError : public Error {
 public:
  TableError(const std::string& file, std::size_t at_line, const std::string& cause)
      : Error(file + ':' + std::to_string(at_line) + ": " + cause), line(at_line) {}

  std::size_t line;
};

namespace detail {

/// Rows of fields, as programs and spreadsheets write them. Blank rows are skipped.
class CsvReader {
 public:
  CsvReader(std::string_view text, std::string file) : text_(text), file_(std::move(file)) {
    if (text_.find('\0') != std::string_view::npos) fail("is not UTF-8 text; save it so");
    if (text_.substr(0, 3) == "\xEF\xBB\xBF") text_.remove_prefix(3);
    separator_ = commonest_separator();
  }

  /// The next row, without its empty last fields. Empty at the end of the text.
  std::vector<std::string> next() {
    std::vector<std::string> row;
    while (row.empty() && !text_.empty()) {
      row_line_ = line_;
      for (bool more = true; more;) {
        if (row.size() == most_fields) fail("has over " + std::to_string(most_fields) + " fields");
        row.push_back(field());
        more = !text_.empty() && take() == separator_;
      }
      while (!row.empty() && row.back().empty()) row.pop_back();
    }
    return row;
  }

  std::uint64_t number(const std::string& text, const char* what) const {
    std::uint64_t value = 0;
    const char* end = text.data() + text.size();
    const auto [stop, error] = std::from_chars(text.data(), end, value);
    const std::string_view rest(stop, static_cast<std::size_t>(end - stop));
    if (error != std::errc() || !(rest.empty() || rest == ".0") || value >= limit) {
      fail(std::string(what) + " must be a whole number, not `" + text.substr(0, 40) + "`");
    }
    return value;
  }

  [[noreturn]] void fail(const std::string& cause) const {
    throw TableError(file_, row_line_, cause);
  }

 private:
  static constexpr std::size_t most_fields = 1024;

  char commonest_separator() const {
    constexpr std::string_view separators = ";,\t|";
    std::array<std::size_t, separators.size()> uses{};
    constexpr std::string_view before_opening_quote = ";,\t| \r\n\"";
    bool quoted = false;
    char previous = '\n';
    for (char c : text_) {
      const bool may_open = before_opening_quote.find(previous) != std::string_view::npos;
      if (c == '"') quoted = !quoted && may_open;
      previous = c;
      const std::size_t index = separators.find(c);
      if (!quoted && index != std::string_view::npos) ++uses[index];
    }
    return separators[static_cast<std::size_t>(std::max_element(uses.begin(), uses.end()) -
                                               uses.begin())];
  }

  /// One character, with each kind of line end as '\n'.
  char take() {
    const char c = text_.front();
    text_.remove_prefix(text_.substr(0, 2) == "\r\n" ? 2 : 1);
    if (c != '\r' && c != '\n') return c;
    ++line_;
    return '\n';
  }

  std::string_view bare() {
    const char ends[] = {separator_, '\r', '\n', '\0'};
    const std::string_view part = text_.substr(0, text_.find_first_of(ends));
    text_.remove_prefix(part.size());
    return trim(part);
  }

  std::string field() {
    while (text_.substr(0, 1) == " ") take();
    if (text_.substr(0, 1) != "\"") return std::string(bare());
    std::string value;
    for (take();;) {
      if (text_.empty()) fail("a quotation mark is never closed");
      const char c = take();
      if (c == '"' && text_.substr(0, 1) != "\"") break;
      value += c == '"' ? take() : c;
    }
    if (!bare().empty()) fail("text follows a closing quotation mark");
    return value;
  }

  std::string_view text_;
  std::string file_;
  char separator_ = ';';
  std::size_t line_ = 1, row_line_ = 1;
};

inline std::string csv_row(const std::vector<std::string>& fields, char separator) {
  std::string row;
  for (const std::string& field : fields) {
    if (field.find_first_of(",;|\t\"\r\n") == std::string::npos && trim(field) == field) {
      row += field;
    } else {
      row += '"';
      for (char c : field) row.append(c == '"' ? 2 : 1, c);
      row += '"';
    }
    row += separator;
  }
  row.back() = '\n';
  return row;
}

}  // namespace detail

}  // namespace tunesmith
