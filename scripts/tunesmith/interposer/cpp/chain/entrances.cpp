#include "entrances.hpp"

#include <tuple>
#include <utility>

#include "hooks.hpp"

namespace interposer {
namespace {

struct EnteredBySymbol {
  explicit EnteredBySymbol(const void* caller) : before(std::exchange(symbol_caller, caller)) {}
  ~EnteredBySymbol() { symbol_caller = before; }

  const void* const before;
  const MovedTo start{start_of_chain()};
};

template <auto Function>
struct Entrance;

template <class Result, class... Parameters, Result (*Function)(Parameters...)>
struct Entrance<Function> {
  using Returns = Result;
  template <std::size_t Index>
  using Takes = std::tuple_element_t<Index, std::tuple<Parameters...>>;

  static Result by_layer(Parameters... arguments) {
    if (symbol_caller) {
      void* const next = next_layer_function(slot_of<Function>);
      return reinterpret_cast<decltype(Function)>(next)(arguments...);
    }
    const MovedTo start(start_of_chain());
    return Function(arguments...);
  }
};

}  // namespace

// An exported function cannot be a template, so its parameters are spelt out by their number.
#define TUNESMITH_EACH_0(X, name)
#define TUNESMITH_EACH_1(X, name) X(name, 0)
#define TUNESMITH_EACH_2(X, name) TUNESMITH_EACH_1(X, name), X(name, 1)
#define TUNESMITH_EACH_3(X, name) TUNESMITH_EACH_2(X, name), X(name, 2)
#define TUNESMITH_EACH_4(X, name) TUNESMITH_EACH_3(X, name), X(name, 3)
#define TUNESMITH_EACH_5(X, name) TUNESMITH_EACH_4(X, name), X(name, 4)
#define TUNESMITH_EACH_6(X, name) TUNESMITH_EACH_5(X, name), X(name, 5)
#define TUNESMITH_EACH_7(X, name) TUNESMITH_EACH_6(X, name), X(name, 6)
#define TUNESMITH_EACH_8(X, name) TUNESMITH_EACH_7(X, name), X(name, 7)
#define TUNESMITH_EACH_9(X, name) TUNESMITH_EACH_8(X, name), X(name, 8)
#define TUNESMITH_EACH_10(X, name) TUNESMITH_EACH_9(X, name), X(name, 9)
#define TUNESMITH_EACH_11(X, name) TUNESMITH_EACH_10(X, name), X(name, 10)
#define TUNESMITH_EACH_12(X, name) TUNESMITH_EACH_11(X, name), X(name, 11)
#define TUNESMITH_EACH_13(X, name) TUNESMITH_EACH_12(X, name), X(name, 12)
#define TUNESMITH_EACH_14(X, name) TUNESMITH_EACH_13(X, name), X(name, 13)
#define TUNESMITH_PARAMETER(name, index) Entrance<name>::Takes<index> argument_##index
#define TUNESMITH_ARGUMENT(name, index) argument_##index

#define TUNESMITH_EXPORT(slot, name, count, ...)                                             \
  extern "C" Entrance<name>::Returns name##_symbol(                                          \
      TUNESMITH_EACH_##count(TUNESMITH_PARAMETER, name)) asm(#name);                         \
  Entrance<name>::Returns name##_symbol(TUNESMITH_EACH_##count(TUNESMITH_PARAMETER, name)) { \
    const EnteredBySymbol entered(__builtin_return_address(0));                              \
    return name(TUNESMITH_EACH_##count(TUNESMITH_ARGUMENT, name));                           \
  }
TUNESMITH_FUNCTIONS(TUNESMITH_EXPORT)

Entrances entrances(std::size_t slot) {
#define TUNESMITH_CASE(slot, name, ...)             \
  case slot:                                        \
    return {reinterpret_cast<void*>(name##_symbol), \
            reinterpret_cast<void*>(Entrance<name>::by_layer)};
  switch (slot) { TUNESMITH_FUNCTIONS(TUNESMITH_CASE) }
  return {};
}

}  // namespace interposer
