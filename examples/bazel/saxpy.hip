#include "saxpy.h"

#include <hip/hip_runtime.h>

__global__ void saxpy(float a, const float *x, float *y, unsigned count) {
  unsigned index = blockIdx.x * blockDim.x + threadIdx.x;
  if (index < count) y[index] += a * x[index];
}

void launch_saxpy(float a, const float *x, float *y, unsigned count) {
  constexpr unsigned block = 256;
  saxpy<<<(count + block - 1) / block, block>>>(a, x, y, count);
}
