cmake_minimum_required(VERSION 3.21...4.4)
project(package C CXX)

find_package(hip REQUIRED)
set_source_files_properties(../kernel.hip PROPERTIES LANGUAGE CXX)
add_library(kernels STATIC ../kernel.hip)
target_link_libraries(kernels PUBLIC hip::device)
add_executable(program ../main.c)
target_link_libraries(program PRIVATE kernels)

include(../report.cmake)
