// A program that opens the loader with dlopen gets its functions from dlsym, past LD_PRELOAD.
// This file is built optimised and without sanitizers: they call dlsym before they are ready.
#include <dlfcn.h>

#include <initializer_list>

#include "chain/loader.hpp"

namespace interposer {

Dlsym next_dlsym() noexcept {
  static void* known;
  void* next = __atomic_load_n(&known, __ATOMIC_ACQUIRE);
  if (next) return reinterpret_cast<Dlsym>(next);
  for (const char* version : {"GLIBC_2.34", "GLIBC_2.17", "GLIBC_2.2.5"}) {
    if (!next) next = dlvsym(RTLD_NEXT, "dlsym", version);
  }
  // That is the C library's. Another preloaded library may have one that comes first.
  next = reinterpret_cast<Dlsym>(next)(RTLD_NEXT, "dlsym");
  __atomic_store_n(&known, next, __ATOMIC_RELEASE);
  return reinterpret_cast<Dlsym>(next);
}

}  // namespace interposer

extern "C" void* dlsym(void* library, const char* name) noexcept {
  if (library != RTLD_NEXT && name[0] == 'c' && name[1] == 'l' && name[2] >= 'A' &&
      name[2] <= 'Z') {
    // A program that probes for OpenCL must not take us for it.
    if (library != RTLD_DEFAULT || interposer::is_ours_alone(name)) {
      return interposer::hooked_symbol(library, name);
    }
  }
  // It must be a tail call, since dlsym tells from its return address where "next" begins.
  return interposer::next_dlsym()(library, name);
}
