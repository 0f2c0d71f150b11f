#include <array>
#include <cstdio>

extern "C" const char *greeting();
extern "C" const char *mode();

int main() {
#ifndef __clang__
  for (const char *line : std::array{greeting(), mode(), "gcc"}) std::puts(line);
#endif
}
