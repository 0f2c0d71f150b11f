cmake_minimum_required(VERSION 3.21...4.4)
project(language C HIP)

add_library(kernels STATIC ../kernel.hip)
add_executable(program ../main.c)
target_link_libraries(program PRIVATE kernels)

include(../report.cmake)
