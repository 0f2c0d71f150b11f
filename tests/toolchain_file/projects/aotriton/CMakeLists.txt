# A small project with the traps of aotriton's build.
cmake_minimum_required(VERSION 3.18)
project(AOTriton CXX)

set(AOTRITON_VERSION_MAJOR_INT 0)
set(AOTRITON_VERSION_MINOR_INT 10)
set(AOTRITON_VERSION_PATCH_INT 0)

option(AOTRITON_NOIMAGE_MODE "" OFF)
set(AOTRITON_GPU_BUILD_TIMEOUT 8 CACHE STRING "")
set(AOTRITON_TARGET_ARCH "gfx90a;gfx942;gfx1151" CACHE STRING "")
if(NOT AOTRITON_TARGET_ARCH MATCHES "^(gfx(90a|942|1151);?)+$")
  message(FATAL_ERROR "no supported target in '${AOTRITON_TARGET_ARCH}'")
endif()
if(NOT "$ENV{PIP_NO_INDEX}")
  message(FATAL_ERROR "this is where pip downloads")
endif()

find_package(Python3 REQUIRED)
find_package(hip REQUIRED)
set(VENV_DIR "${CMAKE_BINARY_DIR}/venv" CACHE STRING "")
execute_process(COMMAND "${Python3_EXECUTABLE}" -m venv --without-pip --system-site-packages "${VENV_DIR}")
file(GLOB VENV_SITE "${VENV_DIR}/lib/python3*/site-packages")

if(NOT AOTRITON_NOIMAGE_MODE)
  add_custom_command(OUTPUT "${VENV_SITE}/triton/_C/libtriton.so"
    COMMAND "${CMAKE_COMMAND}" -E echo "this is where Triton downloads its LLVM"
    COMMAND "${CMAKE_COMMAND}" -E false)
  add_custom_target(aotriton_venv_triton ALL DEPENDS "${VENV_SITE}/triton/_C/libtriton.so")
endif()
add_subdirectory(v3src)
