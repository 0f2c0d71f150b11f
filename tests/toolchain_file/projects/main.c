#include <stdio.h>

const char *start(int count);

int main(int count, char **words) { puts(start(count)); }
