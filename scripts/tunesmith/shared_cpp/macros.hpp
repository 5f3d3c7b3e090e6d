#pragma once

#include <algorithm>
#include <cstddef>
#include <map>
#include <optional>
#include <string>
#include <string_view>
#include <vector>

#include "lexing.hpp"

namespace tunesmith {

namespace detail {

/// Enough of a preprocessor to find the file that an #include names by macros. It evaluates no
/// condition, so a macro whose definition hangs on one cannot be expanded.
class Macros {
 public:
  /// `line` is what follows #define.
  void define(std::string_view line, bool is_certain) {
    const std::string_view name = word_at(line, 0);
    const Definition given{std::string(line.substr(name.size())), is_certain};
    const auto [known, is_new] = definitions_.emplace(name, given);
    if (is_certain) {
      known->second = given;
    } else if (known->second.text != given.text) {
      known->second.text.reset();
    }
  }

  void undefine(std::string_view name, bool is_certain) {
    if (const auto known = definitions_.find(name); known != definitions_.end()) {
      known->second = {std::nullopt, false};
      if (is_certain) definitions_.erase(known);
    }
  }

  bool may_be_defined(std::string_view name) const { return definitions_.count(name) > 0; }

  bool is_defined(std::string_view name) const {
    return may_be_defined(name) && definitions_.find(name)->second.is_certain;
  }

  std::optional<std::string> expanded(std::string_view text) {
    steps_left_ = most_steps;
    const std::string result = expand(text, {});
    return steps_left_ > 0 ? std::optional(trimmed(result)) : std::nullopt;
  }

 private:
  struct Definition {
    std::optional<std::string> text;  // from its parameters on; absent if there are several
    bool is_certain;
  };
  using Words = std::vector<std::string>;
  static constexpr long most_steps = 1 << 16;  // characters, so also a bound on the recursion
  static constexpr std::size_t most_depth = 64;

  std::string give_up() {
    steps_left_ = 0;
    return {};
  }

  /// A macro in `active` is being expanded, and stands for itself.
  std::string expand(std::string_view text, const Words& active) {
    steps_left_ -= static_cast<long>(text.size()) + 1;
    if (steps_left_ <= 0 || active.size() > most_depth) return give_up();
    std::string result;
    for (std::size_t at = 0, end = 0; at < text.size() && steps_left_ > 0; at = end) {
      end = end_of_token(text, at);
      const std::string token(text.substr(at, end - at));
      const auto known = definitions_.find(token);
      if (known == definitions_.end() || std::count(active.begin(), active.end(), token)) {
        result += token;
        continue;
      }
      if (!known->second.text) return give_up();
      const std::string& definition = *known->second.text;
      std::size_t body = 0;
      Words parameters, arguments;
      if (definition.rfind('(', 0) == 0) {
        const std::size_t open = skip_spacing(text, end);
        if (text.substr(open, 1) != "(") {
          result += token;
          continue;
        }
        body = read_list(definition, 0, parameters);
        end = read_list(text, open, arguments);
        if (parameters.size() != arguments.size()) return give_up();
      }
      Words inner = active;
      inner.push_back(token);
      result += expand(filled(definition.substr(body), parameters, arguments, active), inner);
    }
    return result;
  }

  std::string filled(std::string_view body, const Words& parameters, const Words& arguments,
                     Words active) {
    active.emplace_back();  // arguments count towards the depth too
    std::string result;
    bool is_pasted = false, is_quoted = false;
    for (std::size_t last = 0, at = skip_spacing(body, 0); at < body.size() && steps_left_ > 0;) {
      const bool pastes = body.substr(at, 2) == "##", quotes = !pastes && body[at] == '#';
      const std::size_t end = pastes ? at + 2 : end_of_token(body, at);
      const std::size_t next = skip_spacing(body, end);
      if (last && at > last && !pastes && !is_pasted && !is_quoted) result += ' ';
      std::string token(body.substr(at, end - at));
      const auto place = std::find(parameters.begin(), parameters.end(), token);
      if (place != parameters.end()) {
        token = arguments[static_cast<std::size_t>(place - parameters.begin())];
        const bool stays = is_quoted || is_pasted || body.substr(next, 2) == "##";
        token = is_quoted ? '"' + token + '"' : stays ? token : expand(token, active);
        steps_left_ -= static_cast<long>(token.size());
      }
      if (!pastes && !quotes) result += token;
      is_pasted = pastes, is_quoted = quotes, last = end, at = next;
    }
    return result;
  }

  /// The items between the bracket at `at` and its partner, after which it returns.
  std::size_t read_list(std::string_view text, std::size_t at, Words& items) {
    std::size_t start = at + 1;
    for (int depth = 0; at < text.size(); at = end_of_token(text, at)) {
      depth += (text[at] == '(') - (text[at] == ')');
      if (depth == 0 || (depth == 1 && text[at] == ',')) {
        items.push_back(trimmed(text.substr(start, at - start)));
        start = at + 1;
      }
      if (depth == 0) return start;
    }
    give_up();
    return at;
  }

  static std::string trimmed(std::string_view text) {
    text.remove_prefix(skip_spacing(text, 0));
    return std::string(text.substr(0, text.find_last_not_of(" \t") + 1));
  }

  std::map<std::string, Definition, std::less<>> definitions_;
  long steps_left_ = 0;
};

}  // namespace detail

}  // namespace tunesmith
