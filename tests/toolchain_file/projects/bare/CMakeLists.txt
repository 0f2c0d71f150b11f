cmake_minimum_required(VERSION 3.21...4.4)
project(bare NONE)

include(../report.cmake)
