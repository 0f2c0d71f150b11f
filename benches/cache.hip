// A hipCUB-heavy source for benches/cache.py and benches/sharing.py.
#include <hip/hip_runtime.h>
#include <hipcub/hipcub.hpp>

#include "ggml.h"

hipError_t sort_and_sum(void *scratch, size_t &bytes, const float *keys, float *sorted, const int *values,
                        int *moved, float *sum, int count) {
  hipError_t status = hipcub::DeviceRadixSort::SortPairs(scratch, bytes, keys, sorted, values, moved, count);
  return status != hipSuccess ? status : hipcub::DeviceReduce::Sum(scratch, bytes, sorted, sum, count);
}
