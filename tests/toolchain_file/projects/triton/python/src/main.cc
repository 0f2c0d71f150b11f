#include <pybind11/pybind11.h>

void start_core();
void init_triton_nvidia(pybind11::module &&);

extern "C" int start() {
  start_core();
#ifdef HAS_NVIDIA_MODULE
  init_triton_nvidia({});
  return 1;
#else
  return 0;
#endif
}
