cmake_minimum_required(VERSION 3.21)
project(saxpy LANGUAGES C CXX HIP)

add_executable(saxpy main.cpp reference.c saxpy.hip)
