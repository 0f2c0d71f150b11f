// A wheel always holds the NVIDIA backend's Python files, and `import triton` loads them. They need
// a module of this name to exist.
#include <pybind11/pybind11.h>

void init_triton_nvidia(pybind11::module &&) {}
