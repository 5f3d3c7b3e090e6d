// The project's generated runtime.hpp, which the compiler is given first, under a fixed name.
#pragma once

#ifndef TUNESMITH_PROJECT  // an empty project, for editors
#include "runtime.hpp"
#include "tuning.hpp"
#define TUNESMITH_PROJECT tunesmith
#endif

namespace interposer {
namespace project = ::TUNESMITH_PROJECT;
}
