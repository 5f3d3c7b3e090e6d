/* Takes the place of fprintf in PolyBench, which would print its results slowly and rounded.
   It prints one digest of all their bits. */
#include <stdarg.h>
#include <stdint.h>
#include <stdio.h>
#include <string.h>

static uint64_t digest, count;

int digest_output(FILE* stream, const char* format, ...) {
  if (strcmp(format, "%0.2lf ") != 0) return strcmp(format, "\n") ? fputs(format, stream) : 0;
  va_list arguments;
  va_start(arguments, format);
  const double value = va_arg(arguments, double);
  va_end(arguments);
  uint64_t bits;
  memcpy(&bits, &value, sizeof bits);
  digest = (digest ^ bits ^ digest >> 32) * 0x9e3779b97f4a7c15;
  ++count;
  return 0;
}

__attribute__((destructor)) static void print_digest(void) {
  if (count)
    printf("output %llu values %016llx\n", (unsigned long long)count, (unsigned long long)digest);
}
