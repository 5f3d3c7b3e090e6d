// Reads option strings that each end in a zero byte, and prints what the C++ reader finds in them.
#include <iostream>

#include "build_options.hpp"

int main() {
  for (std::string text; std::getline(std::cin, text, '\0'); std::cout << '\0') {
    for (const auto& each : tunesmith::detail::read_options(text)) {
      std::cout << each.text << '|' << each.flag << '|' << each.name() << '|' << each.head() << '|'
                << each.body() << '|' << each.is_portable << ';';
    }
  }
}
