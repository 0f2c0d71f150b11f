#pragma once

#ifdef __cplusplus
extern "C" {
#endif

/* y = a * x + y */
void saxpy_on_cpu(int count, float a, const float *x, float *y);

/* The same. Returns 0 if no GPU ran it. */
int saxpy_on_gpu(int count, float a, const float *x, float *y);

#ifdef __cplusplus
}
#endif
