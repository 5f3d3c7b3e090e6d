// Prints the key, the doubt, the options and the text of the source on standard input.
#include <iostream>
#include <iterator>

#include "program_text.hpp"

int main(int, char** arguments) {
  const std::string source(std::istreambuf_iterator<char>(std::cin), {});
  const auto text = tunesmith::detail::program_text(source, arguments[1]);
  std::cout << text.key() << '\n'
            << (text.doubt ? text.doubt : "") << '\n'
            << text.options << '\n'
            << text.source;
}
