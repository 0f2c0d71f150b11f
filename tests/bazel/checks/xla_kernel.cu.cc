// No #include: XLA's sources count on the wrapper for hip_runtime.h.
#ifdef __HIP_DEVICE_COMPILE__
#include "checks/device_only.h"
#else
#define FACTOR 0
#endif

static_assert(__cplusplus >= 202002L);

__global__ void scale(float *values) { values[threadIdx.x] *= FACTOR; }

extern "C" const char *greeting() { return GREETING; }
