#include <stdio.h>

const char *mode(void);

int main(void) {
#ifdef __clang__
  printf("%s clang\n", mode());
#endif
}
