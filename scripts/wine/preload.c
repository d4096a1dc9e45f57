/* Loaded into each Wine process, to leave dlopen and dlsym at a known address. */
#define _GNU_SOURCE
#include <dlfcn.h>
#include <sys/mman.h>

#include "bridge.h"

__attribute__((constructor)) static void publish(void) {
  const int flags = MAP_PRIVATE | MAP_ANONYMOUS | MAP_FIXED_NOREPLACE;
  if (mmap(LINKER, sizeof *LINKER, PROT_READ | PROT_WRITE, flags, -1, 0) == LINKER) *LINKER = (Linker){dlopen, dlsym};
}
