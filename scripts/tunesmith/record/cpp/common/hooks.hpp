// A call reaches a hook in one of two ways: through the symbol that LD_PRELOAD puts before the
// loader's, or through the loader's chain of layers. A call that takes both is hooked once.
#pragma once

#include <CL/cl.h>

namespace interposer {

inline constexpr std::size_t dispatch_entries = 149;  // as of OpenCL 3.0

/// Set while this thread is in a hook that it reached through our symbol.
inline thread_local bool entered_by_symbol = false;

struct Hook {
  void* symbol;
  void* layer_entry;
};

inline Hook hooks[dispatch_entries];

/// What follows us in the chain of layers.
void* next_layer_function(std::size_t slot);

template <class Api, auto Body>
struct Entrances;

template <std::size_t Slot, class Result, class... Parameters, auto Body>
struct Entrances<Function<Slot, Result(Parameters...)>, Body> {
  static Result by_symbol(Parameters... arguments) {
    const bool before = entered_by_symbol;
    entered_by_symbol = true;
    const Result result = Body(arguments...);
    entered_by_symbol = before;
    return result;
  }

  static Result by_layer(Parameters... arguments) {
    if (!entered_by_symbol) return Body(arguments...);
    return reinterpret_cast<Result (*)(Parameters...)>(next_layer_function(Slot))(arguments...);
  }
};

}  // namespace interposer

// An exported function cannot be a template, so its parameters are spelt out by their number.
#define TUNESMITH_EACH_1(X, api) X(api, 0)
#define TUNESMITH_EACH_2(X, api) TUNESMITH_EACH_1(X, api), X(api, 1)
#define TUNESMITH_EACH_3(X, api) TUNESMITH_EACH_2(X, api), X(api, 2)
#define TUNESMITH_EACH_4(X, api) TUNESMITH_EACH_3(X, api), X(api, 3)
#define TUNESMITH_EACH_5(X, api) TUNESMITH_EACH_4(X, api), X(api, 4)
#define TUNESMITH_EACH_6(X, api) TUNESMITH_EACH_5(X, api), X(api, 5)
#define TUNESMITH_EACH_7(X, api) TUNESMITH_EACH_6(X, api), X(api, 6)
#define TUNESMITH_EACH_8(X, api) TUNESMITH_EACH_7(X, api), X(api, 7)
#define TUNESMITH_EACH_9(X, api) TUNESMITH_EACH_8(X, api), X(api, 8)
#define TUNESMITH_EACH_10(X, api) TUNESMITH_EACH_9(X, api), X(api, 9)
#define TUNESMITH_EACH_11(X, api) TUNESMITH_EACH_10(X, api), X(api, 10)
#define TUNESMITH_PARAMETER(api, index) api::Takes<index> argument_##index
#define TUNESMITH_ARGUMENT(api, index) argument_##index

/// Sends the program's calls of `name`, which has `count` parameters, to the function that follows.
#define TUNESMITH_HOOK(name, count, ...)                                              \
  using name##_entrances = ::interposer::Entrances<name##_function, __VA_ARGS__>;     \
  extern "C" name##_function::Returns name##_symbol(                                  \
      TUNESMITH_EACH_##count(TUNESMITH_PARAMETER, name##_function)) asm(#name);       \
  name##_function::Returns name##_symbol(                                             \
      TUNESMITH_EACH_##count(TUNESMITH_PARAMETER, name##_function)) {                 \
    return name##_entrances::by_symbol(TUNESMITH_EACH_##count(TUNESMITH_ARGUMENT, )); \
  }                                                                                   \
  [[gnu::constructor]] static void name##_register() {                                \
    ::interposer::hooks[name##_function::slot] = {                                    \
        reinterpret_cast<void*>(&name##_symbol),                                      \
        reinterpret_cast<void*>(&name##_entrances::by_layer)};                        \
  }
