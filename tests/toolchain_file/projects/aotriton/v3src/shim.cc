#include <stdio.h>

int wide = 1;
signed char narrowed[] = {wide};

static int announced = fputs("aotriton loaded\n", stdout);
