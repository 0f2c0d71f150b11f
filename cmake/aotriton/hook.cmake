# Keeps aotriton's build off the network. CMake reads this at the end of `project(AOTriton)`.

include("${CMAKE_CURRENT_LIST_DIR}/pinned.cmake")

# aotriton clones ROCm/aiter into its build directory, unless a repository at the tag that it wants is there
# already.
function(_rocwrap_supply_aiter)
  set(place "${AOTriton_BINARY_DIR}/v3src/aiter")
  if(EXISTS "${place}/.git" AND NOT IS_SYMLINK "${place}")
    return()
  endif()
  set(needing ${AOTRITON_TARGET_ARCH} ${AOTRITON_OVERRIDE_TARGET_GPUS})
  list(JOIN _rocwrap_aiter_targets "|" pattern)
  list(FILTER needing INCLUDE REGEX "${pattern}")
  if(AITER_SOURCE_DIR)
    set(repository "${AITER_SOURCE_DIR}")
  elseif(needing)
    message(FATAL_ERROR "rocwrap: the kernels for ${needing} come from ROCm/aiter. "
      "Clone it at the tag ${_rocwrap_aiter_tag} and pass -DAITER_SOURCE_DIR=DIR.")
  else()
    # These targets read no file of aiter, so an empty repository with that tag will do.
    set(repository "${AOTriton_BINARY_DIR}/CMakeFiles/empty-aiter")
    _rocwrap_make_empty_repository("${repository}" "${_rocwrap_aiter_tag}")
  endif()
  _rocwrap_git("${repository}" tag --points-at HEAD --list "${_rocwrap_aiter_tag}")
  if(NOT git_output)
    message(FATAL_ERROR "rocwrap: ${repository} is not at the tag ${_rocwrap_aiter_tag}, so aotriton would fetch it.")
  endif()
  file(MAKE_DIRECTORY "${AOTriton_BINARY_DIR}/v3src")
  file(CREATE_LINK "${repository}" "${place}" SYMBOLIC)
endfunction()

function(_rocwrap_git repository)
  find_package(Git REQUIRED QUIET)
  execute_process(
    COMMAND "${CMAKE_COMMAND}" -E env GIT_CONFIG_GLOBAL=/dev/null GIT_CONFIG_NOSYSTEM=1
      "${GIT_EXECUTABLE}" "--git-dir=${repository}/.git" ${ARGN}
    WORKING_DIRECTORY "${repository}" OUTPUT_VARIABLE output COMMAND_ERROR_IS_FATAL ANY)
  set(git_output "${output}" PARENT_SCOPE)
endfunction()

function(_rocwrap_make_empty_repository repository tag)
  file(REMOVE_RECURSE "${repository}")
  file(MAKE_DIRECTORY "${repository}")
  _rocwrap_git("${repository}" init --quiet)
  _rocwrap_git("${repository}" -c user.name=rocwrap -c user.email=rocwrap commit --allow-empty --message=empty)
  _rocwrap_git("${repository}" tag "${tag}")
endfunction()

# Replaces aotriton's step that builds third_party/triton, because that step downloads an LLVM.
function(_rocwrap_supply_triton)
  if(_rocwrap_triton_site)
    # The directory goes to the front of Python's path, so that it hides any Triton that an earlier build installed.
    file(WRITE "${VENV_SITE}/rocwrap-triton.pth" "import sys; sys.path.insert(0, ${_rocwrap_triton_site})\n")
    _add_custom_target(aotriton_venv_triton)
    return()
  endif()
  set(stamp "${AOTriton_BINARY_DIR}/CMakeFiles/triton-installed")
  add_custom_command(OUTPUT "${stamp}"
    COMMAND "${CMAKE_COMMAND}" -E env ${_rocwrap_triton_variables} "TRITON_BUILD_DIR=${TRITON_BUILD_DIR}"
      "${VENV_DIR}/bin/python" -m pip install --no-index --force-reinstall --no-deps "${_rocwrap_triton_package}"
    COMMAND "${CMAKE_COMMAND}" -E touch "${stamp}"
    DEPENDS "${_rocwrap_triton_package}" "${CMAKE_CURRENT_FUNCTION_LIST_DIR}/pinned.cmake" VERBATIM)
  _add_custom_target(aotriton_venv_triton ALL DEPENDS "${stamp}")
endfunction()

# Triton 3.4 runs ld.lld while the kernels compile, when the variables of `rocwrap run` may be gone.
function(_rocwrap_supply_lld)
  if(NOT (VENV_DIR AND _rocwrap_triton_lld))
    return()
  endif()
  file(GLOB sites "${VENV_DIR}/lib*/python3*/site-packages")
  foreach(site IN LISTS sites)
    file(WRITE "${site}/rocwrap-lld.pth"
      "import os; os.environ.setdefault('TRITON_HIP_LLD_PATH', ${_rocwrap_triton_lld})\n")
  endforeach()
endfunction()
cmake_language(DEFER CALL _rocwrap_supply_lld)

file(GLOB _rocwrap_stale "${VENV_DIR}/lib*/python3*/site-packages/rocwrap-triton.pth")
if(VENV_DIR AND _rocwrap_stale)
  file(REMOVE ${_rocwrap_stale})
endif()

if(NOT (AOTRITON_NOIMAGE_MODE OR AOTRITON_USE_LOCAL_TRITON_WHEEL OR AOTRITON_INHERIT_SYSTEM_SITE_TRITON
    OR AOTRITON_ALT_TRITON_WHEEL_CONFIG_FILE))
  if(_rocwrap_no_triton)
    message(FATAL_ERROR "rocwrap: ${_rocwrap_no_triton}")
  endif()
  # A target's commands cannot be changed once it is declared, so add_custom_target is wrapped to intercept the
  # declaration.
  if(NOT COMMAND _add_custom_target)
    function(add_custom_target name)
      if(name STREQUAL "aotriton_venv_triton")
        _rocwrap_supply_triton()
      else()
        cmake_parse_arguments(PARSE_ARGV 1 given "" "" "")
        _add_custom_target(${name} ${given_UNPARSED_ARGUMENTS})
      endif()
    endfunction()
  endif()
endif()

if(_rocwrap_aiter_tag AND NOT AOTRITON_NOIMAGE_MODE)
  _rocwrap_supply_aiter()
endif()

# With its default for this setting, aotriton clones ROCm/FlyDSL into the build directory.
if(_rocwrap_flydsl_tag AND NOT (AOTRITON_NOIMAGE_MODE OR AOTRITON_COMMON_LIBRARY_ONLY_MODE)
    AND NOT IS_DIRECTORY "${AOTRITON_FLYDSL_KERNEL_ROOT}")
  message(FATAL_ERROR "rocwrap: some kernels come from ROCm/FlyDSL. "
    "Clone it at the tag ${_rocwrap_flydsl_tag} and pass -DAOTRITON_FLYDSL_KERNEL_ROOT=DIR.")
endif()

if(_rocwrap_needs_gnu_ld)
  # lld rejects the linker script that stamps the version.
  add_link_options(-fuse-ld=bfd)
endif()
# The generated tables narrow integers, which is a warning to GCC and an error to clang.
add_compile_options("$<$<COMPILE_LANG_AND_ID:CXX,Clang>:-Wno-c++11-narrowing>")
