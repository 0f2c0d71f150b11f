# Written by `rocwrap generate cmake`, `env` or `run`. To change it, run that again.

if(CMAKE_VERSION VERSION_LESS 3.21)
  message(FATAL_ERROR "rocwrap's toolchain file needs CMake 3.21 or later.")
endif()
cmake_policy(PUSH)
cmake_policy(VERSION 3.21)

include("${CMAKE_CURRENT_LIST_DIR}/toolchain/pinned.cmake")
# After a change of compiler, `rocwrap run` writes a root in another directory, but CMake keeps reading the
# toolchain file that it was first given. So the values of the latest root are read on top of this one's.
if(_rocwrap_follows_environment)
  get_filename_component(_rocwrap_latest "$ENV{CMAKE_TOOLCHAIN_FILE}" DIRECTORY)
  if(EXISTS "${_rocwrap_latest}/toolchain/pinned.cmake")
    set(_ROCWRAP_LATEST "${_rocwrap_latest}" CACHE INTERNAL "")
  endif()
  if(_ROCWRAP_LATEST)
    include("${_ROCWRAP_LATEST}/toolchain/pinned.cmake")
  endif()
endif()
include("${CMAKE_CURRENT_LIST_DIR}/toolchain/defaults.cmake")
include("${CMAKE_CURRENT_LIST_DIR}/toolchain/targets.cmake")

cmake_policy(POP)

# The user's own toolchain file is read first, so that the variables that it sets hide the cache entries below.
list(APPEND CMAKE_TRY_COMPILE_PLATFORM_VARIABLES ROCWRAP_CHAIN)
if(ROCWRAP_CHAIN)
  get_filename_component(_rocwrap_chain "${ROCWRAP_CHAIN}" ABSOLUTE BASE_DIR "${CMAKE_SOURCE_DIR}")
  set(ROCWRAP_CHAIN "${_rocwrap_chain}")
endif()
if(_rocwrap_chain)
  include("${_rocwrap_chain}")
endif()

include("${_rocwrap_root}/share/rocwrap/real-paths.cmake")
if(NOT DEFINED CMAKE_USER_MAKE_RULES_OVERRIDE_CXX)
  set(CMAKE_USER_MAKE_RULES_OVERRIDE_CXX "${CMAKE_CURRENT_LIST_DIR}/toolchain/hipcc-rules.cmake")
endif()
_rocwrap_forget_defaults()
_rocwrap_set_pinned_defaults()
_rocwrap_set_targets()

list(APPEND CMAKE_PREFIX_PATH "${_rocwrap_root}")
list(REMOVE_DUPLICATES CMAKE_PREFIX_PATH)

# Build tools and ccache see only the command line, so a macro on it changes whenever the settings do. Under
# `rocwrap run` the config is listed in the dependency files, so there the macro is needed only after a change of
# compiler.
if(NOT DEFINED CACHE{_ROCWRAP_FIRST_CLANG})
  set(_ROCWRAP_FIRST_CLANG "${_rocwrap_clang}" CACHE INTERNAL "")
endif()
if(NOT _rocwrap_follows_environment)
  add_compile_definitions("ROCWRAP_PIN=${_rocwrap_pin}")
elseif(NOT "$CACHE{_ROCWRAP_FIRST_CLANG}" STREQUAL "${_rocwrap_clang}")
  add_compile_definitions("ROCWRAP_PIN=${_rocwrap_clang}")
endif()

# CMake examines a compiler once for each path, and the root's paths stay the same when the real clang changes.
# Removing CMake's records makes it examine the compilers again.
if(DEFINED CACHE{_ROCWRAP_CLANG} AND NOT "$CACHE{_ROCWRAP_CLANG}" STREQUAL "${_rocwrap_clang}")
  foreach(_rocwrap_language C CXX HIP)
    file(REMOVE "${CMAKE_PLATFORM_INFO_DIR}/CMake${_rocwrap_language}Compiler.cmake")
  endforeach()
endif()
set(_ROCWRAP_CLANG "${_rocwrap_clang}" CACHE INTERNAL "")
