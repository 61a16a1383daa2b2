// bin/autoscaler of a portable copy: a static program that starts the real one under the copy's own
// dynamic loader, so that no library of the host is used. It sets no environment variable, which
// children would inherit, and needs neither a shell nor /proc.

#include <errno.h>
#include <libgen.h>
#include <limits.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/auxv.h>
#include <unistd.h>

static int Fail(const char* path) {
  fprintf(stderr, "autoscaler: cannot run %s: %s\nKeep the bin and lib folders side by side.\n",
          path, strerror(errno));
  return 127;
}

int main(int argc, char** argv) {
  // NOLINTNEXTLINE(performance-no-int-to-ptr): the kernel passes the address as an integer.
  const char* invoked = (const char*)getauxval(AT_EXECFN);
  char self[PATH_MAX];
  if (realpath(invoked, self) == NULL) return Fail(invoked);
  const char* prefix = dirname(dirname(strdupa(self)));

  // The loader has the program's name because `ps` and `top` show it.
  char* loader = NULL;
  char* program = NULL;
  if (asprintf(&loader, "%s/lib/autoscaler/autoscaler", prefix) < 0 ||
      asprintf(&program, "%s/lib/autoscaler/program", prefix) < 0) {
    return Fail(self);
  }

  // OwnExecutable() finds this file in argv[0].
  char* const start[] = {loader, "--library-path", "$ORIGIN", "--argv0", self, program};
  const size_t count = sizeof start / sizeof *start;
  char** arguments = calloc(count + argc + 1, sizeof *arguments);
  if (arguments == NULL) return Fail(self);
  memcpy(arguments, start, sizeof start);
  memcpy(arguments + count, argv + 1, argc * sizeof *arguments);
  execv(loader, arguments);
  return Fail(loader);
}
