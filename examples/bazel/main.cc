#include <hip/hip_runtime_api.h>

#include <cstdio>

#include "saxpy.h"

int main() {
  int gpus = 0;
  if (hipGetDeviceCount(&gpus) != hipSuccess || gpus == 0) {
    std::puts("saxpy: no GPU to run on");
    return 0;
  }
  float *values = nullptr;
  if (hipHostMalloc(&values, 2 * sizeof(float)) != hipSuccess) return 1;
  values[0] = 3;
  values[1] = 4;
  launch_saxpy(2, &values[0], &values[1], 1);
  if (hipDeviceSynchronize() != hipSuccess) return 1;
  std::printf("saxpy: 2 * 3 + 4 = %g\n", values[1]);
  return hipHostFree(values) != hipSuccess;
}
