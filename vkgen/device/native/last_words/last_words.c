#define _XOPEN_SOURCE 700

#include "last_words.h"

#include <signal.h>
#include <string.h>
#include <unistd.h>

static const char *volatile words;

/* The handler is gone by the time that it runs, so without words the signal takes its usual course. */
static void say_words(int number) {
  if (words && write(STDERR_FILENO, words, strlen(words)) > 0) {
    _exit(1);
  }
  raise(number);
}

static void install(void) {
  static char spare[1 << 17]; /* an endless recursion leaves no stack */
  const stack_t stack = {.ss_sp = spare, .ss_size = sizeof spare};
  const struct sigaction action = {.sa_handler = say_words, .sa_flags = SA_ONSTACK | SA_RESETHAND};
  const int crashes[] = {SIGSEGV, SIGBUS, SIGFPE, SIGILL, SIGABRT, SIGTRAP};
  sigaltstack(&stack, NULL);
  for (size_t i = 0; i < sizeof crashes / sizeof *crashes; i++) {
    sigaction(crashes[i], &action, NULL);
  }
}

void set_last_words(const char *text) {
  static int is_installed;
  if (!is_installed) {
    install();
    is_installed = 1;
  }
  words = text;
}
