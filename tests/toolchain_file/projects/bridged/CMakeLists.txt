# Builds ROCDL operations as LLVM did before 23, in the files where the bridge from Triton 3.8 expects them.
cmake_minimum_required(VERSION 3.20)
project(triton CXX C)

find_package(MLIR REQUIRED CONFIG)
add_executable(print-module lib/tool/main.cpp)
target_compile_features(print-module PRIVATE cxx_std_17)
target_include_directories(print-module PRIVATE ${LLVM_INCLUDE_DIRS})
target_link_libraries(print-module PRIVATE MLIR LLVM)

file(WRITE "${CMAKE_CURRENT_SOURCE_DIR}/third_party/nvidia/backend/generated.txt" "for the wheel")
add_subdirectory(bin)
add_subdirectory(test)
