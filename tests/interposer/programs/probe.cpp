// Looks for OpenCL as optional back ends do, and then opens the libraries that it is given.
#include <dlfcn.h>

#include <cstdio>
#include <initializer_list>

extern "C" [[gnu::weak]] int clGetPlatformIDs(unsigned, void*, unsigned*);

int main(int count, char** libraries) {
  for (void* scope : {static_cast<void*>(RTLD_DEFAULT), dlopen(nullptr, RTLD_LAZY)}) {
    const bool is_found = dlsym(scope, "clGetPlatformIDs");
    printf("found %d, error %d\n", is_found, dlerror() != nullptr);
  }
  unsigned platforms = 0;
  printf("usable %d\n", clGetPlatformIDs && clGetPlatformIDs(0, nullptr, &platforms) == 0);
  for (int i = 1; i < count; ++i) {
    if (!dlopen(libraries[i], RTLD_NOW)) return puts(dlerror());
  }
}
