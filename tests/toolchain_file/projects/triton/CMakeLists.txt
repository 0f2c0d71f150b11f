# A small project with the traps of Triton's build.
cmake_minimum_required(VERSION 3.20)
project(triton CXX C)

if(NOT MLIR_DIR)
  set(MLIR_DIR "${LLVM_LIBRARY_DIR}/cmake/mlir")
endif()
find_package(MLIR REQUIRED CONFIG PATHS "${MLIR_DIR}" NO_DEFAULT_PATH)

set(CMAKE_CXX_STANDARD 17)
string(APPEND CMAKE_CXX_FLAGS " -fPIC -Werror")
include_directories(${LLVM_INCLUDE_DIRS} python/src)

if("nvidia" IN_LIST TRITON_CODEGEN_BACKENDS)
  message(FATAL_ERROR "the NVIDIA backend is not wanted")
endif()
add_subdirectory(lib)

add_library(triton SHARED python/src/main.cc)
target_link_libraries(triton PRIVATE TritonCore LLVMCore LLVMNVPTXDesc MLIRSupport LLVM)
if("nvidia" IN_LIST TRITON_PLUGIN_NAMES)
  target_compile_definitions(triton PRIVATE HAS_NVIDIA_MODULE)
endif()
install(TARGETS triton)

add_subdirectory(bin)
add_subdirectory(test)
