#include <cstdio>
#include <vector>

#include "saxpy.h"

int main() {
  const int count = 1000;
  const std::vector<float> x(count, 1);
  std::vector<float> expected(count, 2), got = expected;
  saxpy_on_cpu(count, 3, x.data(), expected.data());
  if (!saxpy_on_gpu(count, 3, x.data(), got.data())) {
    std::puts("started; no GPU ran the kernel");
    return 0;
  }
  std::puts(got == expected ? "started; the GPU agrees with the CPU" : "started; the GPU is wrong");
  return got != expected;
}
