# Keeps every variable that names GPU targets equal to what the compiler will build.

set(_rocwrap_target_variables GPU_BUILD_TARGETS AMDGPU_TARGETS GPU_TARGETS CMAKE_HIP_ARCHITECTURES)

# Gives the list that the user asked for in any of those variables. It is saved as ROCWRAP_REQUESTED_TARGETS,
# because the variables themselves are overwritten.
function(_rocwrap_requested_targets result)
  foreach(name IN LISTS _rocwrap_target_variables)
    _rocwrap_given_by_user(${name} given)
    get_property(help CACHE ${name} PROPERTY HELPSTRING)
    # A list that was in the cache before this file first ran is a request too, unless its help text marks it as
    # CMake's own default, which came from rocwrap.
    if(given OR ("$CACHE{${name}}" MATCHES "[Gg][Ff][Xx]" AND NOT DEFINED CACHE{_ROCWRAP_TARGETS}
        AND NOT help STREQUAL "HIP architectures"))
      set(ROCWRAP_REQUESTED_TARGETS "$CACHE{${name}}" CACHE STRING "GPU targets asked for" FORCE)
    endif()
    if(DEFINED ${name} AND NOT "${${name}}" STREQUAL "$CACHE{${name}}")
      set(from_script "${${name}}")
    endif()
  endforeach()
  if(ROCWRAP_REQUESTED_TARGETS)
    set(${result} "${ROCWRAP_REQUESTED_TARGETS}" PARENT_SCOPE)
  else()
    set(${result} "${from_script}" PARENT_SCOPE)
  endif()
endfunction()

# Asks rocwrap which targets a compile that names `requested` gets under the configured mode, and for the notice
# that it would print.
function(_rocwrap_resolve_targets requested result notice)
  list(JOIN requested "," requested)
  execute_process(
    COMMAND "${_rocwrap_root}/libexec/rocwrap" explain --json -- "--offload-arch=${requested}" -x hip -c -
    OUTPUT_VARIABLE plan ERROR_VARIABLE complaint RESULT_VARIABLE status)
  if(NOT status EQUAL 0)
    message(FATAL_ERROR "${complaint}")
  endif()
  string(JSON command GET "${plan}" command)
  string(REGEX MATCHALL "--offload-arch=[^\"]+" targets "${command}")
  list(TRANSFORM targets REPLACE "^--offload-arch=" "")
  set(${result} "${targets}" PARENT_SCOPE)
  string(JSON line ERROR_VARIABLE none GET "${plan}" notices 0)
  set(${notice} "${line}" PARENT_SCOPE)
endfunction()

function(_rocwrap_set_targets)
  set(targets "${_rocwrap_targets}")
  if(_rocwrap_follows_config)
    include("${_rocwrap_root}/share/rocwrap/follow-config.cmake")
    _rocwrap_targets_in_force(targets source mode)
    if(source STREQUAL "config" AND mode STREQUAL "replace")
      set(_rocwrap_replaces_targets ON)
    endif()
  else()
    set(source "${_rocwrap_has_targets}")
  endif()
  # Under `rocwrap run` with no targets from any source, a project keeps its own.
  if(_rocwrap_follows_environment AND NOT source)
    return()
  endif()
  _rocwrap_requested_targets(requested)
  # Gentoo's eclass ends its list with a semicolon.
  list(FILTER requested EXCLUDE REGEX "^$")
  set(notice "")
  # Words such as "all" and "OFF" leave the choice to the toolchain.
  if(requested MATCHES "[Gg][Ff][Xx]" AND NOT requested STREQUAL targets AND NOT _rocwrap_replaces_targets)
    _rocwrap_resolve_targets("${requested}" targets notice)
  endif()
  if(NOT notice AND requested AND NOT requested STREQUAL targets)
    set(notice "building for ${targets}, as configured, where the build asks for ${requested}")
  endif()
  if(notice AND NOT "$CACHE{_ROCWRAP_TARGETS}" STREQUAL "${requested} ${targets}")
    message(STATUS "rocwrap: ${notice}")
  endif()
  set(_ROCWRAP_TARGETS "${requested} ${targets}" CACHE INTERNAL "")

  set(help "Set by rocwrap's toolchain file; edit ROCWRAP_REQUESTED_TARGETS instead")
  foreach(name IN LISTS _rocwrap_target_variables)
    set(${name} "${targets}" CACHE STRING "${help}" FORCE)
    unset(${name} PARENT_SCOPE)
  endforeach()
  if(NOT targets)
    # CMake refuses an empty list, and would guess if there were none.
    set(CMAKE_HIP_ARCHITECTURES OFF CACHE STRING "${help}" FORCE)
  endif()
endfunction()
