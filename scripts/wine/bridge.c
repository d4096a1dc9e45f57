/* A DLL that passes each call named in FUNCTIONS on to the Linux library LIBRARY.
 * shaderc and SPIRV-Tools take only integers and pointers, and at most eight. */
#include "bridge.h"

#include <string.h>

#define PARAMETERS void *a, void *b, void *c, void *d, void *e, void *f, void *g, void *h
typedef void *Callback(PARAMETERS);
typedef void *SYSV LinuxFunction(PARAMETERS);

static Callback *resolve_include, *release_include;
static void *SYSV resolve(PARAMETERS) { return resolve_include(a, b, c, d, e, f, g, h); }
static void *SYSV release(PARAMETERS) { return release_include(a, b, c, d, e, f, g, h); }

static void *forward(const char *name, PARAMETERS) {
  if (strcmp(name, "shaderc_compile_options_set_include_callbacks") == 0) {
    resolve_include = b, release_include = c;
    b = resolve, c = release;
  }
  LinuxFunction *function = LINKER->find(LINKER->open(LIBRARY, 2 /* RTLD_NOW */), name);
  return function(a, b, c, d, e, f, g, h);
}

#define FORWARD(name) \
  __declspec(dllexport) void *name(PARAMETERS) { return forward(#name, a, b, c, d, e, f, g, h); }
FUNCTIONS
