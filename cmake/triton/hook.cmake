# Adapts Triton's build to a packaged LLVM. CMake reads this at the end of `project(triton)`.

function(_rocwrap_targets_below directory result)
  get_directory_property(targets DIRECTORY "${directory}" BUILDSYSTEM_TARGETS)
  get_directory_property(children DIRECTORY "${directory}" SUBDIRECTORIES)
  foreach(child IN LISTS children)
    _rocwrap_targets_below("${child}" below)
    list(APPEND targets ${below})
  endforeach()
  set(${result} ${targets} PARENT_SCOPE)
endfunction()

# Triton names LLVM's static parts. Where MLIR links the shared libLLVM, the module would hold LLVM
# twice, and importing it would abort with "Option ... registered more than once".
function(_rocwrap_link_one_llvm)
  _rocwrap_targets_below("${triton_SOURCE_DIR}" targets)
  foreach(target IN LISTS targets)
    foreach(property LINK_LIBRARIES INTERFACE_LINK_LIBRARIES)
      get_target_property(libraries ${target} ${property})
      if(NOT libraries)
        continue()
      endif()
      if(LLVM_LINK_LLVM_DYLIB)
        list(TRANSFORM libraries REPLACE "^(\\$<LINK_ONLY:)?LLVM[A-Za-z0-9]+>?$" "LLVM")
      elseif(NOT "NVPTX" IN_LIST LLVM_TARGETS_TO_BUILD)
        list(FILTER libraries EXCLUDE REGEX "LLVMNVPTX")
      endif()
      set_property(TARGET ${target} PROPERTY ${property} ${libraries})
    endforeach()
  endforeach()
endfunction()

# Triton initialises every code generator that the LLVM has, but links only the three that its own download of LLVM
# has.
function(_rocwrap_link_all_code_generators)
  foreach(generator IN LISTS LLVM_TARGETS_TO_BUILD)
    foreach(part CodeGen AsmParser)
      if(TARGET LLVM${generator}${part})
        target_link_libraries(triton PRIVATE LLVM${generator}${part})
      endif()
    endforeach()
  endforeach()
endfunction()

function(_rocwrap_finish_triton)
  _rocwrap_link_one_llvm()
  if(NOT TARGET triton)
    return()
  endif()
  if(LLVM_LINK_LLVM_DYLIB)
    # pip takes the module from the build tree, where CMake pads the run path with an empty entry.
    # To the loader that means the working directory.
    set_property(TARGET triton APPEND PROPERTY INSTALL_RPATH "${LLVM_LIBRARY_DIR}")
    set_property(TARGET triton PROPERTY BUILD_WITH_INSTALL_RPATH ON)
  else()
    _rocwrap_link_all_code_generators()
  endif()
  if(NOT "nvidia" IN_LIST TRITON_CODEGEN_BACKENDS)
    target_sources(triton PRIVATE "${CMAKE_CURRENT_FUNCTION_LIST_DIR}/no_nvidia.cc")
  endif()
  # The developer tools need the NVIDIA backend, and a wheel holds none of them.
  foreach(directory bin test)
    set_property(DIRECTORY "${triton_SOURCE_DIR}/${directory}" PROPERTY EXCLUDE_FROM_ALL ON)
  endforeach()
endfunction()

# Checks that CMake builds the shadow tree, and that the build directory does not lie in another checkout. The
# unedited sources can compile and then give wrong GPU code, and so can another checkout's Python files.
function(_rocwrap_check_sources)
  file(REAL_PATH "${ROCWRAP_TRITON_SHADOW}" shadow)
  file(REAL_PATH "${triton_SOURCE_DIR}" source)
  if(NOT source STREQUAL shadow)
    message(FATAL_ERROR "rocwrap: this Triton needs its bridge to this LLVM. Configure with -S ${ROCWRAP_TRITON_SHADOW}")
  endif()
  file(REAL_PATH "${ROCWRAP_TRITON_CHECKOUT}" checkout)
  file(REAL_PATH "${triton_BINARY_DIR}" directory)
  while(NOT EXISTS "${directory}/python/triton/__init__.py" AND NOT directory STREQUAL "/")
    get_filename_component(directory "${directory}" DIRECTORY)
  endwhile()
  if(NOT directory STREQUAL "/" AND NOT directory STREQUAL checkout)
    message(FATAL_ERROR "rocwrap: these settings are for ${checkout}. Run rocwrap with --source ${directory}")
  endif()
endfunction()

# Stops the build if a source has changed since the bridge was applied, and that matters: the shadow tree holds an
# edited copy of the old text, or the new text may hold a form that compiles but needs the bridge to be right.
function(_rocwrap_watch_source path old_checksum is_edited)
  set(file "${ROCWRAP_TRITON_CHECKOUT}/${path}")
  set(text "")
  set(checksum "")
  if(EXISTS "${file}")
    set_property(DIRECTORY APPEND PROPERTY CMAKE_CONFIGURE_DEPENDS "${file}")
    file(MD5 "${file}" checksum)
    file(READ "${file}" text)
  endif()
  if(checksum STREQUAL old_checksum)
    return()
  endif()
  set(needs_bridge ${is_edited})
  foreach(token IN LISTS silent_tokens)
    string(FIND "${text}" "${token}" position)
    if(position GREATER_EQUAL 0)
      set(needs_bridge ON)
    endif()
  endforeach()
  if(needs_bridge)
    message(FATAL_ERROR "rocwrap: the bridge has not been applied to the present text of ${file}. "
      "Run the same rocwrap command again.")
  endif()
endfunction()

function(_rocwrap_watch_sources)
  include("${CMAKE_CURRENT_FUNCTION_LIST_DIR}/checksums.cmake")
endfunction()

# Makes __FILE__ and debug information name the checkout in place of the shadow tree. The compiler applies only one
# map to a path, so each of the user's maps that covers the checkout is given again for the shadow tree.
function(_rocwrap_hide_shadow)
  add_compile_options("-ffile-prefix-map=${triton_SOURCE_DIR}=${ROCWRAP_TRITON_CHECKOUT}")
  separate_arguments(flags UNIX_COMMAND "${CMAKE_CXX_FLAGS}")
  foreach(flag IN LISTS flags)
    if(flag MATCHES "^(-f(file|macro|debug)-prefix-map)=([^=]*)=(.*)$")
      string(FIND "${ROCWRAP_TRITON_CHECKOUT}" "${CMAKE_MATCH_3}" position)
      if(position EQUAL 0)
        string(LENGTH "${CMAKE_MATCH_3}" length)
        string(SUBSTRING "${ROCWRAP_TRITON_CHECKOUT}" ${length} -1 rest)
        add_compile_options("${CMAKE_MATCH_1}=${triton_SOURCE_DIR}=${CMAKE_MATCH_4}${rest}")
      endif()
    endif()
  endforeach()
endfunction()

# This directory is in rocwrap's root, which nothing that is installed may name. It holds no_nvidia.cc.
add_compile_options("-ffile-prefix-map=${CMAKE_CURRENT_LIST_DIR}=.")

if(ROCWRAP_TRITON_SHADOW)
  _rocwrap_check_sources()
  _rocwrap_watch_sources()
  _rocwrap_hide_shadow()
endif()

# Triton's -Werror is tuned to the compiler and the LLVM headers that its authors use.
add_compile_options(-Wno-error)

# Newer releases of Triton demand these two variables, which otherwise only setup.py sets.
set(TRITON_CACHE_PATH "${triton_BINARY_DIR}/cache" CACHE PATH "Triton's cache")
set(TRITON_WHEEL_DIR "${triton_BINARY_DIR}/wheel" CACHE PATH "Where the wheel's files are gathered")

if(NOT "nvidia" IN_LIST TRITON_CODEGEN_BACKENDS)
  # Triton then calls init_triton_nvidia, which no_nvidia.cc defines.
  list(APPEND TRITON_PLUGIN_NAMES nvidia)
endif()
cmake_language(DEFER CALL _rocwrap_finish_triton)
