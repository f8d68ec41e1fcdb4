/* Runs the parallel regions of a PyTorch that clang compiled on GCC's OpenMP runtime, which has a static library.
 *
 * PyTorch divides its loops by itself, so this is all that it needs. Any other construct stays undefined, and
 * fails the link. The entry point has the name that ld's --wrap gives it, so no other code comes here.
 */
#include <stdarg.h>
#include <stdio.h>
#include <stdlib.h>

#define MOST_VARIABLES 16

int omp_get_thread_num(void);
void GOMP_parallel(void (*body)(void *), void *data, unsigned threads, unsigned flags);

/* clang's function takes two thread numbers, then one word for each variable. The caller removes surplus arguments. */
typedef void *word;
typedef void (*outlined)(int *, int *, word, word, word, word, word, word, word, word, word, word, word, word, word,
                         word, word, word);

struct region {
  outlined body;
  word variables[MOST_VARIABLES];
};

static void run(void *data) {
  const struct region *region = data;
  const word *v = region->variables;
  int thread = omp_get_thread_num();
  region->body(&thread, &thread, v[0], v[1], v[2], v[3], v[4], v[5], v[6], v[7], v[8], v[9], v[10], v[11], v[12], v[13],
               v[14], v[15]);
}

void __wrap___kmpc_fork_call(void *place, int count, outlined body, ...) {
  struct region region = {body, {0}};
  va_list variables;
  (void)place;
  if (count > MOST_VARIABLES) {
    fprintf(stderr, "the static libtorch cannot run an OpenMP region with %d variables\n", count);
    abort();
  }
  va_start(variables, body);
  for (int index = 0; index < count; ++index) region.variables[index] = va_arg(variables, word);
  va_end(variables);
  GOMP_parallel(run, &region, 0, 0);
}
