#include <hip/hip_runtime.h>

#ifndef GREETING
#define GREETING "started"
#endif

__global__ void twice(float *values) { values[threadIdx.x] *= 2; }

extern "C" const char *start(int count) {
  if (count > 9) twice<<<1, 1>>>(nullptr);
  return GREETING;
}
