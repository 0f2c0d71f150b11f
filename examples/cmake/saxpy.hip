#include <hip/hip_runtime.h>

#include "saxpy.h"

__global__ void saxpy(int count, float a, const float *x, float *y) {
  const int i = blockIdx.x * blockDim.x + threadIdx.x;
  if (i < count) y[i] += a * x[i];
}

int saxpy_on_gpu(int count, float a, const float *x, float *y) {
  const size_t size = count * sizeof(float);
  float *both = nullptr;
  if (hipMalloc(&both, 2 * size) != hipSuccess) return 0;
  bool ok = hipMemcpy(both, x, size, hipMemcpyHostToDevice) == hipSuccess &&
            hipMemcpy(both + count, y, size, hipMemcpyHostToDevice) == hipSuccess;
  if (ok) {
    saxpy<<<(count + 255) / 256, 256>>>(count, a, both, both + count);
    ok = hipGetLastError() == hipSuccess &&
         hipMemcpy(y, both + count, size, hipMemcpyDeviceToHost) == hipSuccess;
  }
  return hipFree(both) == hipSuccess && ok;
}
