#include "saxpy.h"

void saxpy_on_cpu(int count, float a, const float *x, float *y) {
  for (int i = 0; i < count; ++i) y[i] += a * x[i];
}
